local check = require('check')

local TYPES = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Float', 'Double' }

local function contents(path)
  local file = assert(io.open(path, 'rb'))
  local text = file:read('*a')
  file:close()
  return text
end

local function on_disk(text, mode)
  local path = os.tmpname()
  local file = assert(io.open(path, 'wb'))
  file:write(text)
  file:close()
  file = torch.DiskFile(path, mode)
  os.remove(path)
  return file
end

local function in_memory(text)
  local file = torch.MemoryFile()
  file:writeString(text)
  return file:seek(1)
end

local function written(body)
  local path = os.tmpname()
  local file = torch.DiskFile(path, 'w')
  body(file)
  file:close()
  local text = contents(path)
  os.remove(path)
  return text
end

local ENCODINGS = {
  function(file)
    return file
  end,
  function(file)
    return file:binary()
  end,
  function(file)
    return file:binary():bigEndianEncoding()
  end,
  function(file)
    return file:binary():longSize(4)
  end,
  function(file)
    return file:binary():bigEndianEncoding():longSize(4)
  end,
}

check.test('every type is written as Torch7 writes it, and read back', function()
  for _, encode in ipairs(ENCODINGS) do
    for _, name in ipairs(TYPES) do
      local values = torch[name .. 'Storage']({ 1 / 3, 100, 65.5, 7 })
      local text = written(function(file)
        encode(file)
        file['write' .. name](file, 33)
        check.equal(file['write' .. name](file, values), 4)
      end)
      check.recorded(table.concat({ text:byte(1, -1) }, ','))
      local file = encode(on_disk(text))
      check.equal(file['read' .. name](file), 33)
      check.equal(file['read' .. name](file, 4), values)
    end
  end
end)

check.test('long runs cross the chunks of a converted encoding', function()
  local values = torch.LongStorage(3000)
  for i = 1, #values do
    values[i] = 1000 * i - 70000
  end
  for _, encode in ipairs(ENCODINGS) do
    local text = written(function(file)
      encode(file):writeLong(values)
    end)
    check.equal(encode(on_disk(text)):readLong(3000), values)
  end
end)

check.test('ascii numbers are scanned as far as they go', function()
  local file = on_disk('1.5,2e3;0x10 nan -inf 70000 1e999 12abc')
  check.equal({ file:readInt(), file:readDouble(), file:readChar() }, { 1, 0.5, 44 })
  check.equal({ file:readDouble(), file:readByte(), file:readDouble() }, { 2000, 59, 16 })
  check.equal({ file:readDouble(), file:readFloat() }, { 0 / 0, -math.huge })
  check.equal({ file:readShort(), file:readDouble(), file:readInt() }, { 4464, math.huge, 12 })
  check.equal(file:readString('*a'), 'abc')
end)

check.test('spacing can be turned off', function()
  local text = written(function(file)
    check.equal(file:noAutoSpacing():isAutoSpacing(), false)
    file:writeInt(torch.IntStorage({ 1, 2 }))
    file:writeByte(65)
    file:writeBool(true)
  end)
  check.equal(text, '12A1')
end)

for where, open in pairs({ ['on disk'] = on_disk, ['in memory'] = in_memory }) do
  check.test('a short read raises, or sets a flag, ' .. where, function()
    local file = open('1 2 3')
    check.fails('read error: read 3 blocks instead of 5', file.readInt, file, 5)
    file = open('1 2 3'):quiet()
    check.equal({ file:hasError(), file:isQuiet() }, { false, true })
    check.equal(file:readInt(5), { 1, 2, 3 })
    check.equal({ file:hasError(), file:readInt(), file:readString('*l') }, { true, 0, '' })
    check.equal(file:readInt(torch.IntStorage(2)), 0)
    check.equal(file:clearError():hasError(), false)
  end)

  check.test('lines, positions and seeks, ' .. where, function()
    local file = open('a\r\n\nb')
    check.equal({ file:readString('*l'), file:position() }, { 'a\r', 4 })
    check.equal({ file:readString('*l'), file:readString('*l') }, { '', 'b' })
    check.fails('read error', file.readString, file, '*l')
    check.equal(file:seek(2):readString('*a'), '\r\n\nb')
    check.equal(file:seek(1):seekEnd():position(), 6)
    check.fails('greater than 0', file.seek, file, 0)
  end)

  check.test('a closed file refuses work, ' .. where, function()
    local file = open('1'):close()
    check.fails('attempt to use a closed file', file.readInt, file)
    check.fails('attempt to use a closed file', file.close, file)
    check.equal(tostring(file):match('status: (%a+)'), 'closed')
  end)
end

check.test('modes are enforced', function()
  local file = on_disk('1')
  check.equal({ file:isReadable(), file:isWritable(), file:isBinary() }, { true, false, false })
  check.fails('attempt to write in a read-only file', file.writeInt, file, 1)
  file = torch.MemoryFile('w')
  check.fails('attempt to read in a write-only file', file.readInt, file)
  check.fails('file mode should be', torch.DiskFile, 'any', 'rb')
  check.fails('cannot open </no/such/file> in mode r ', torch.DiskFile, '/no/such/file')
  check.equal(torch.DiskFile('/no/such/file', 'r', true), nil)
  check.fails('number, or IntStorage expected', file.writeInt, file, torch.LongStorage(1))
end)

check.own('a file can be read and written in turn', function()
  local file = on_disk('abcdef', 'rw'):binary()
  check.equal(file:readChar(), 97)
  file:writeString('XY')
  check.equal(file:readString('*a'), 'def')
  check.equal(file:seek(1):readString('*a'), 'aXYdef')
end)

check.test('a memory file shares its storage, which ends in a zero', function()
  local storage = torch.CharStorage({ 65, 0 })
  local file = torch.MemoryFile(storage)
  file:writeString('hello')
  file:seek(2):writeString('E')
  check.equal(file:storage():string(), 'hEllo\0')
  check.equal(torch.pointer(file:storage()), torch.pointer(storage))
  check.fails('unable to seek at position 9', file.seek, file, 10)
  check.fails('terminated by 0', torch.MemoryFile, torch.CharStorage({ 1 }))
end)

check.own('a memory file survives changes to its storage', function()
  local file = in_memory(('x'):rep(100000)):binary():seekEnd()
  file:writeChar(file:storage())
  check.equal(file:storage():string(), ('x'):rep(200000) .. '\0\0')
  file:storage():resize(0)
  check.fails('read error', file.readChar, file)
  file:writeString('a')
  check.equal(file:storage():string(), 'a\0')
end)

check.test('pipes run commands', function()
  local pipe = torch.PipeFile('echo 4 5')
  check.equal(pipe:readInt(2), { 4, 5 })
  check.equal(tostring(pipe), 'torch.PipeFile on <echo 4 5> [status: open -- mode: r ]')
  pipe:close()
  local path = os.tmpname()
  pipe = torch.PipeFile('cat > ' .. path, 'w')
  pipe:writeDouble(1.5)
  pipe:close()
  check.equal(contents(path), '1.5\n')
  os.remove(path)
end)

check.test('a collected file is flushed', function()
  local path = os.tmpname()
  local function write_and_forget()
    torch.DiskFile(path, 'w'):writeInt(7)
  end
  write_and_forget()
  collectgarbage()
  check.equal(contents(path), '7\n')
  os.remove(path)
end)

check.own('a full disk is reported when the buffer is written', function()
  local file = torch.DiskFile('/dev/full', 'w')
  file:writeInt(1)
  check.fails('No space left on device', file.close, file)
end)

check.test('a storage can map a file', function()
  local path = os.tmpname()
  local shared = torch.IntStorage(path, true, 3):fill(0x61616161)
  check.equal(contents(path), ('a'):rep(12))
  local private = torch.ByteStorage(path):fill(1)
  check.equal(
    { #private, #torch.DoubleStorage(path), #torch.ByteStorage(path, false, 5) },
    { 12, 1, 5 }
  )
  check.equal(shared[1], 0x61616161)
  check.fails('not resizable', shared.resize, shared, 9)
  check.fails('smaller than the required mapping size', torch.ByteStorage, path, false, 13)
  os.remove(path)
  check.fails('unable to open file', torch.ByteStorage, path)
end)

check.test('shared memory lasts as long as its storage', function()
  local path = os.tmpname()
  local name = path:gsub('/', '_')
  os.remove(path)
  local function use()
    local storage = torch.ByteStorage(name, true, 2, true):fill(65)
    check.equal(contents('/dev/shm/' .. name), 'AA')
    return #storage
  end
  use()
  collectgarbage()
  collectgarbage()
  check.equal(io.open('/dev/shm/' .. name), nil)
end)
