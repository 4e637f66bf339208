std = 'luajit'
max_line_length = 120
self = false
unused_args = true
exclude_files = { '.venv', 'build' }

-- Torch7's packages are globals, and their files add to them.
globals = {
  'torch', 'nn', 'nngraph', 'graph', 'optim', 'image', 'gnuplot', 'paths', 'sys', 'xlua', 'lfs',
  'cutorch', 'cudnn', 'tds', 'include', 'hdf5', 'loadcaffe', 'audio',
  table = { fields = { 'pack', 'unpack' } },
  package = { fields = { searchers = {}, loaders = { other_fields = true } } },
  string = { fields = { 'split' } },
}
read_globals = { 'rawlen', '__threadid' }
