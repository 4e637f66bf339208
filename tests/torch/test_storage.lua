local check = require('check')

local function with_file(text, body)
  local path = os.tmpname()
  local function contents()
    local file = assert(io.open(path, 'rb'))
    return file:read('*a'), file:close()
  end
  local file = assert(io.open(path, 'wb'))
  file:write(text)
  file:close()
  local ok, problem = pcall(body, path, contents)
  os.remove(path)
  assert(ok, problem)
end

check.test('storages index from 1 and wrap integers', function()
  local s = torch.ByteStorage({ 1, 2, 3 })
  s[2], s[3] = 300, -1
  check.equal({ #s, s[1], s[2], s[3] }, { 3, 1, 44, 255 })
  check.fails('out of bounds', function()
    return s[4]
  end)
end)

check.test('a view shares part of a storage', function()
  local s = torch.IntStorage({ 1, 2, 3, 4 })
  torch.IntStorage(s, 2, 2):fill(0)
  check.equal(s, { 1, 0, 0, 4 })
  check.equal(torch.IntStorage(s, 3), { 0, 4 })
  check.fails('out of bounds', torch.IntStorage, s, 3, 3)
end)

check.test('a private mapping leaves its file alone', function()
  with_file('abcde', function(path, contents)
    check.equal(torch.ShortStorage(path):size(), 2)
    check.equal(torch.CharStorage(path, false, 3):string(), 'abc')
    check.equal(torch.CharStorage(path):fill(42):string(), '*****')
    check.equal(contents(), 'abcde')
    check.fails('smaller than the required', torch.CharStorage, path, false, 6)
  end)
end)

-- Torch7 overwrites the file's first byte when it extends one.
check.own('a shared mapping writes to its file, and extends it', function()
  with_file('ab', function(path, contents)
    local s = torch.CharStorage(path, true, 4)
    s[4] = 33
    check.equal(contents(), 'ab\0!')
    check.fails('not resizable', s.resize, s, 9)
  end)
end)

check.own('a mapping that cannot be made names its cause', function()
  check.fails('No such file', torch.ByteStorage, '/nonexistent/file')
  check.fails('not a regular file', torch.ByteStorage, '.')
  check.fails('number expected, got table', torch.ByteStorage, '.', false, {})
  with_file('', function(path)
    check.equal(torch.ByteStorage(path):size(), 0)
  end)
end)

check.test('a class gives its element size without an object', function()
  check.equal({ torch.ShortStorage.elementSize(), torch.DoubleTensor.elementSize() }, { 2, 8 })
end)
