-- What LuaJIT's FFI leaves to its user: keeping memory alive, and NaNs that look like Lua values.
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
