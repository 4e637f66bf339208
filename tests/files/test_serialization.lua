local check = require('check')

local TYPES = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Float', 'Double' }
local FORMATS = { 'binary', 'ascii' }

local function clone(value, format)
  return torch.deserialize(torch.serialize(value, format), format)
end

local function bytes(text)
  return table.concat({ text:byte(1, -1) }, ',')
end

local classes = {}
local function define(name)
  return torch.class('classes.' .. name, classes)
end

check.test('values have the bytes that Torch7 gives them', function()
  local shared = { 'x' }
  local values = { 0.1, -1 / 0, true, false, '', 'a\0b\n', { shared, shared }, torch.Tensor() }
  for _, name in ipairs(TYPES) do
    values[#values + 1] =
      torch[name .. 'Tensor']({ { 1.1, 2, 3 }, { 4, 5, 6 } }):t():narrow(1, 2, 2)
  end
  for _, format in ipairs(FORMATS) do
    check.recorded(bytes(torch.serialize(nil, format)))
    for _, value in ipairs(values) do
      check.recorded(bytes(torch.serialize(value, format)))
      check.equal(clone(value, format), value)
    end
  end
end)

check.test('cycles and shared storages survive', function()
  for _, format in ipairs(FORMATS) do
    local x = check.sample(1, 3, 4)
    local original = { x = x, same = x, row = x[2], storage = x:storage() }
    original[original] = original
    local copy = clone(original, format)
    assert(copy[copy] == copy and rawequal(copy.x, copy.same))
    copy.row:fill(9)
    check.equal({ copy.x[2][1], copy.storage[5], x[2][1] ~= 9 }, { 9, 9, true })
  end
end)

check.test('closures keep their upvalues, shared ones too', function()
  local count, absent = 1, nil
  local function factorial(n)
    return n == 0 and 1 or n * factorial(n - 1)
  end
  local copy = clone({
    add = function()
      count = count + #tostring(absent)
    end,
    get = function()
      return factorial(count)
    end,
  })
  copy.add()
  check.equal({ copy.get(), count }, { 24, 1 })
end)

check.own('an upvalue named _ENV is not stored, and becomes the globals', function()
  local _ENV = { io.stdout }
  local function environment()
    return _ENV
  end
  assert(clone(environment)() == _G)
end)

check.test('a closure may hold a function of torch', function()
  local isTensor = torch.isTensor
  local function test(x)
    return isTensor(x)
  end
  check.equal(clone(test)(torch.Tensor()), true)
end)

check.test('classes read and write themselves, and learn the stored version', function()
  local Versioned = define('Versioned')
  Versioned.__version = 3
  function Versioned:write(file)
    file:writeInt(7)
    file:writeObject(self)
  end
  function Versioned:read(file, version)
    self.number, self.me, self.version = file:readInt(), file:readObject(), version
  end
  local text = torch.serialize(classes.Versioned(), 'ascii')
  check.recorded(text:gsub('\n', '|') .. '')
  Versioned.__version = 4
  local copy = torch.deserialize(text, 'ascii')
  check.equal({ copy.number, copy.version, rawequal(copy.me, copy) }, { 7, 3, true })
  check.equal(torch.deserialize('4\n1\n17\nclasses.Versioned\n5\n0\n', 'ascii').version, 0)
end)

check.test('an unwritable value is named by its path', function()
  define('Holder')
  local holder = classes.Holder()
  holder.list = { io.stdout }
  check.fails('Unwritable object <userdata> at <?>.a.classes.Holder.list.1', clone, { a = holder })
  local thread = { coroutine.create(clone) }
  check.fails('Unwritable object <thread> at <?>.thread.1', clone, function()
    return thread
  end)
end)

check.test('an unreferenced file stores an object each time', function()
  local file, x = torch.MemoryFile():binary():referenced(false), torch.Tensor({ 1 })
  file:writeObject(x)
  file:writeObject(x:fill(2))
  file:seek(1)
  check.equal({ file:readObject()[1], file:readObject()[1], file:isReferenced() }, { 1, 2, false })
  check.equal({ file:quiet():readObject(), file:hasError() }, { nil, true })
end)

check.own('an unreferenced file refuses a cycle', function()
  local file, cycle = torch.MemoryFile():referenced(false), {}
  cycle.a = { cycle }
  check.fails(
    'holds itself, which needs a referenced file, at <?>.a.1',
    file.writeObject,
    file,
    cycle
  )
end)

check.test('a hook replaces what is written', function()
  local file = torch.MemoryFile()
  file:writeObject({ a = 1, b = { c = 2 } }, nil, function(value)
    return type(value) == 'number' and 10 * value or value
  end)
  check.equal(file:seek(1):readObject(), { a = 10, b = { c = 20 } })
end)

check.test('a storage holds exactly the serialized bytes', function()
  local storage = torch.serializeToStorage({ 1, 'a' })
  check.equal(storage:string(), torch.serialize({ 1, 'a' }))
  check.equal(torch.deserializeFromStorage(storage), { 1, 'a' })
  local record = torch.CharTensor(#storage, 2):select(2, 2):copy(torch.CharTensor(storage))
  check.equal(torch.deserializeFromStorage(record), { 1, 'a' })
end)

check.own('nesting is deep, and limited', function()
  local Link = define('Link')
  function Link:write(file)
    file:writeObject(self.rest)
  end
  function Link:read(file)
    self.rest = file:readObject()
  end
  local chain
  for i = 1, 30000 do
    local link = i % 2 == 0 and classes.Link() or {}
    link.rest, chain = chain, link
  end
  local length, copy = 0, clone(chain)
  while copy do
    length, copy = length + 1, copy.rest
  end
  check.equal(length, 30000)
  local endless = ('3\n0\n1\n'):rep(200001)
  local options = { referenced = false }
  check.fails('the limit is 200000 levels', torch.deserialize, endless, options)
end)

check.own('a view that has outgrown its storage is not written', function()
  local x = torch.Tensor(4)
  x:storage():resize(2)
  check.fails('reaches beyond its storage', torch.serialize, x)
end)
