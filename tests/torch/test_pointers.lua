-- What LuaJIT's FFI leaves to its user: keeping memory alive, NaNs that look like Lua values, and
-- loads that compiled code reuses.
local check = require('check')
local ffi = require('ffi')
require('nn')

local function collect()
  for _ = 1, 3 do
    collectgarbage()
  end
end

check.own('a header pointer keeps its object alive, and no longer than itself', function()
  for _, make in ipairs({ torch.Tensor, torch.Storage }) do
    local pointers = { make(3) }
    local seen = setmetatable({ pointers[1] }, { __mode = 'v' })
    pointers[1] = pointers[1]:cdata()
    collect()
    check.equal(seen[1] ~= nil and pointers[1].refcount, 1)
    pointers[1] = nil
    collect()
    check.equal(seen[1], nil)
  end
end)

check.own("a temporary survives a collection among a kernel's arguments", function()
  local output = torch.Tensor()
  local function result()
    collect()
    return output:cdata()
  end
  output.THNN.Abs_updateOutput(torch.Tensor({ -1, 2 }):cdata(), result())
  check.equal(output, { 1, 2 })
end)

check.own('NaNs with the bits of other Lua values are read as numbers', function()
  local x = torch.Tensor(1)
  for tag = 0, 15 do
    local words = ffi.cast('uint32_t *', x:data())
    words[0], words[1] = 0xffffffff, 0xffffffff - tag * 0x8000
    local values = { x[1], x:storage()[1], x:sum(), x:max(), x:totable()[1], x:float()[1] }
    x:apply(function(value)
      values[7] = value
    end)
    for i = 1, 7 do
      check.equal(values[i], 0 / 0)
    end
    check.equal(tostring(x):match('nan'), 'nan')
    check.equal(torch.Tester():eq(x, torch.zeros(1)), false)
  end
end)

check.own('a NaN with a payload stays a number under negation and arithmetic', function()
  -- The first is the NaN that GPUs make.
  for _, word in ipairs({ 0x7fffffff, 0x7ffa0000, 0xfff7ffff, 0xffbfffff, 0x7ff00001 }) do
    for _, x in ipairs({ torch.FloatTensor(1), torch.DoubleTensor(1) }) do
      ffi.cast('uint32_t *', x:data())[x:elementSize() / 4 - 1] = word
      for _, value in ipairs({ x[1], x:max(), x:sum(), x:totable()[1] }) do
        check.equal(
          { type(-value), type(value + 1), type(-(value + 1)) },
          { 'number', 'number', 'number' }
        )
      end
    end
  end
end)

check.test('a compiled loop sees a NaN replaced through another view', function()
  local x = torch.Tensor(1000):fill(0 / 0)
  local view, total = x:view(1000), 0
  for i = 1, 1000 do
    if x[i] ~= x[i] then
      view[i] = 1
    end
    total = total + x[i]
  end
  check.equal(total, 1000)
end)

check.test('a compiled loop sees a write through a storage of another type', function()
  local words = torch.IntStorage(1)
  local bytes = torch.ByteStorage(4, tonumber(ffi.cast('intptr_t', words:data())))
  local total = 0
  for i = 1, 1000 do
    words[1] = i
    total = total + bytes[1] + 256 * bytes[2]
  end
  check.equal({ total, words[1] }, { 500500, 1000 })
end)

check.test('a number beyond an int is stored as `fill` stores it', function()
  for _, name in ipairs({ 'Byte', 'Char', 'Short', 'Int' }) do
    local x = torch[name .. 'Tensor'](2)
    for _, value in ipairs({ 2 ^ 31 - 1, 2 ^ 31 + 5, -2 ^ 31 - 5, 2 ^ 32 + 7, 1 / 0, 0 / 0 }) do
      x:fill(value)[2] = value
      check.equal({ x[2], x.new({ value })[1] }, { x[1], x[1] })
    end
  end
end)

check.test('cat lets go of its list', function()
  local lists = { { torch.zeros(3), torch.zeros(3) } }
  local seen = setmetatable({ lists[1][1] }, { __mode = 'v' })
  check.equal(torch.cat(lists[1], 1):size(1), 6)
  lists[1] = nil
  collect()
  check.equal(seen[1], nil)
end)

check.test("the storage of deserialize's file outlives the string", function()
  local classes = {}
  local Keeper = torch.class('PointerTestKeeper', classes)
  function Keeper.write() end
  function Keeper:read(file)
    self.bytes = file:storage()
  end
  local text = torch.serialize({ classes.PointerTestKeeper(), ('x'):rep(5e6) })
  local kept = torch.deserialize(text)[1].bytes
  kept[4e6] = 0
  check.equal(text:byte(4e6), ('x'):byte())
  text = nil -- luacheck: ignore 311
  collect()
  check.equal(kept[3e6], ('x'):byte())
end)

check.own('metamethods refuse an object of another class', function()
  local others = { 5, 'text', io.stdout, torch.ByteTensor(8), torch.ByteStorage(8) }
  for _, name in ipairs({ 'torch.DoubleTensor', 'torch.DoubleStorage' }) do
    local metatable = torch.getmetatable(name)
    for _, other in ipairs(others) do
      local complaint = ('expected a %s, got %s'):format(name, torch.type(other))
      check.fails(complaint, metatable.__index__, other, 8)
      check.fails(complaint, metatable.__newindex__, other, 8, 1)
    end
    check.fails('expected a ' .. name, metatable.__index, io.stdout, 1)
  end
  check.fails('got nil', torch.getmetatable('torch.DoubleTensor').__newindex, nil, 1, 1)
  check.fails('got number', torch.getmetatable('torch.DoubleStorage').__len__, 5)
end)
