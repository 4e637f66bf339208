local check = require('check')

local function write(path, text)
  local file = assert(io.open(path, 'w'))
  file:write(text or '')
  file:close()
end

local function sorted(iterator)
  local names = {}
  for name in iterator do
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

check.test('names', function()
  for _, path in ipairs({
    '',
    '/',
    '//',
    'a',
    '/a',
    'a/',
    'a//b',
    '/a/b.txt',
    'a.b/c',
    '.txt',
    'a.',
    'a.b.txt/',
  }) do
    check.recorded({
      paths.basename(path),
      paths.basename(path, 'txt'),
      paths.basename(path, '.txt'),
      paths.dirname(path),
      paths.extname(path) or false,
      paths.concat('/x/y', path, '..', './z'),
    })
  end
  check.equal(paths.concat(), paths.cwd())
  check.equal(paths.concat('a', 1), paths.cwd() .. '/a/1')
  check.fails('string expected, got nil', paths.concat, 'a', nil)
end)

check.test('folders', function()
  local root = paths.tmpname()
  check.equal(paths.mkdir(root .. '/caf\233 x/deep/'), true)
  write(root .. '/a.txt')
  check.equal({ paths.mkdir(root .. '/a.txt') }, { nil, root .. '/a.txt: File exists', 17 })
  check.equal(sorted(paths.files(root)), { '.', '..', 'a.txt', 'caf\233 x' })
  check.equal(sorted(paths.files(root, '%.txt$')), { 'a.txt' })
  check.equal(sorted(paths.iterfiles(root)), { 'a.txt' })
  check.equal(sorted(paths.iterdirs(root)), { 'caf\233 x' })
  check.equal({ paths.filep(root), paths.dirp(root) }, { false, true })
  check.equal({ paths.rmdir(root) }, { nil, root .. ': Directory not empty', 39 })
  check.equal(paths.rmall(root), nil)
  check.equal(paths.rmall(root, 'yes'), true)
  check.equal(paths.dir(root), nil)
end)

check.own('rmall leaves what a link points to', function()
  local root = paths.tmpname()
  paths.mkdir(root .. '/kept')
  write(root .. '/kept/file')
  require('luatorch.bridge.filesystem').symlink('kept', root .. '/link')
  check.equal(paths.rmall(root .. '/link/', 'yes'), true)
  check.equal(sorted(paths.files(root, '^%a')), { 'kept' })
  check.equal(paths.filep(root .. '/kept/file'), true)
  paths.rmall(root, 'yes')
end)

check.test('files beside the caller', function()
  local root = paths.tmpname()
  paths.mkdir(root .. '/sub')
  write(
    root .. '/main.lua',
    [[
    include('sub/part.lua')
    local value = paths.dofile('sub/part.lua')
    return { paths.thisfile(), paths.thisfile('x'), value, included, sys.fpath() }]]
  )
  write(root .. '/sub/part.lua', 'included = (included or 0) + 1 return 7')
  check.equal(
    dofile(root .. '/main.lua'),
    { root .. '/main.lua', root .. '/x', 7, 2, root, 'main.lua' }
  )
  paths.rmall(root, 'yes')
end)

check.test('programs', function()
  check.equal(paths.basename(paths.findprogram('no such program', 'sh')), 'sh')
  check.equal((paths.uname()), 'Linux')
  check.equal(sys.execute('printf " a\\nb \\n"'), 'a\nb')
  check.equal(sys.execute('true'), '')
end)
