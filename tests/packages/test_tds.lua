local check = require('check')
local tds = require('tds')

local function items(container)
  local found = {}
  for key, value in pairs(container) do
    found[key] = value
  end
  return found
end

check.test('a Vec counts its holes, and grows to what is assigned', function()
  local vector = tds.Vec('a', nil, true)
  vector[5] = 7
  check.equal({ #vector, items(vector) }, { 5, { 'a', nil, true, nil, 7 } })
  local visited = 0
  for _ in ipairs(vector) do
    visited = visited + 1
  end
  check.equal(visited, 5)
  vector:resize(1)
  vector:resize(3)
  check.equal({ #vector, items(vector), vector[9] }, { 3, { 'a' } })
end)

check.test('a Vec inserts, removes, sorts and joins', function()
  local vector = tds.Vec({ 3, 1 })
  vector:insert(2)
  vector:insert(1, 9)
  check.equal(vector:concat(), '9312')
  vector:remove(2)
  vector:sort(function(a, b)
    return a < b
  end)
  check.equal(vector:concatstorage(', '):string(), '1, 2, 9')
  vector:remove()
  check.equal({ #vector, vector:concat('-', 2) }, { 2, '2' })
end)

check.test('a Hash counts its entries, and any string is a key', function()
  local hash = tds.hash({ write = 1, [7] = false })
  hash.write, hash.new, hash.absent = 2, 'x', nil
  check.equal({ #hash, items(hash) }, { 3, { write = 2, new = 'x', [7] = false } })
  hash[7] = nil
  check.equal({ #hash, hash.__typename }, { 2 })
end)

check.test('containers are not tables, and convert tables only when they are made', function()
  local hash = tds.Hash({ list = { 1, 2 }, map = { x = 1 } })
  check.equal({ torch.type(hash.list), torch.typename(hash.map) }, { 'tds.Vec', 'tds.Hash' })
  assert(type(hash) ~= 'table' and type(hash.list) ~= 'table')
  check.fails('unsupported key/value type <table>', hash.list.insert, hash.list, {})
  check.fails('number keys expected', tds.Vec, { a = 1 })
  check.fails('positive number expected as key', function()
    return hash.list[0]
  end)
  check.equal(#hash.list, 2)
end)

check.test('containers print and are stored as in Torch7', function()
  local nested = tds.Vec(1, 'a', nil, torch.ones(2), tds.Hash({ key = { 4, 5 } }))
  check.recorded(tostring(nested))
  check.recorded(tostring(tds.Vec(torch.range(1, 21):totable())))
  check.recorded(torch.serialize(nested, 'ascii'))
  check.equal(tostring(torch.deserialize(torch.serialize(nested))), tostring(nested))
end)

check.test('a counter returns its value before each step', function()
  local counter = tds.AtomicCounter()
  check.equal({ counter:inc(), counter:inc(), counter:get() }, { 0, 1, 2 })
  counter:set(7)
  check.equal(torch.deserialize(torch.serialize(counter)):get(), 7)
end)

check.own('positions outside a Vec are refused', function()
  local vector = tds.Vec(1, 2)
  check.fails('index 5 is out of bounds', vector.insert, vector, 5, 0)
  check.fails('index 3 is out of bounds', vector.remove, vector, 3)
  check.fails('index 1 is out of bounds', vector.remove, tds.Vec())
  check.equal(vector:concat(), '12')
end)

check.own('threads count one counter up together under sharedserialize', function()
  local threads, counter = require('threads'), tds.AtomicCounter()
  local previous = threads.Threads.serialization()
  threads.Threads.serialization('threads.sharedserialize')
  local pool = threads.Threads(2, function()
    require('tds')
  end)
  threads.Threads.serialization(previous)
  for _ = 1, 4 do
    pool:addjob(function()
      for _ = 1, 10000 do
        counter:inc()
      end
    end)
  end
  pool:terminate()
  check.equal(counter:get(), 40000)
end)

check.own('a long chain of containers is freed', function()
  local in_use = require('luatorch.ffi.native').bind('memory_in_use')
  local function chain()
    local head = tds.Vec(torch.ByteTensor(1e8))
    for _ = 1, 1e5 do
      head = tds.Vec(head)
    end
    collectgarbage()
    return in_use(), head
  end
  local before = chain()
  collectgarbage()
  collectgarbage()
  check.equal(before - in_use() >= 1e8, true)
end)
