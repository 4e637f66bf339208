-- HDF5 files: groups of named tensors, which can be read in parts. Start with hdf5.open.
require('torch')

_G.hdf5 = { version = require('hdf5.service').version }

require('hdf5.DataSetOptions')
require('hdf5.HDF5DataSet')
require('hdf5.HDF5Group')
require('hdf5.HDF5File')

-- hdf5.open(filename [, mode = 'a'])
-- Opens a file to read ('r'), to read and add to ('r+'), to do that or create it ('a'), to replace
-- it ('w'), or to create it if it is new ('w-'). What is written takes effect at `close`.
function hdf5.open(filename, mode)
  return hdf5.HDF5File(filename, mode)
end

hdf5.HDF5File.open = hdf5.open

return hdf5
