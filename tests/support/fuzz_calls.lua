-- th fuzz_calls.lua SEED COUNT
-- Calls methods, functions, layers and kernels with wrong arguments. Each call goes to stderr before
-- it is made, so the last line there names a crash. Prints how many were accepted and refused.
require('image')
require('nn')
local native = require('luatorch.ffi.native')

local seed, count = tonumber(arg[1]), tonumber(arg[2])
math.randomseed(seed)
torch.manualSeed(seed)

-- No size here is both large and possible to allocate.
local WILD_NUMBERS = { 0, -1, -3, 0.5, 2 ^ 53, 2 ^ 62, 2 ^ 63, -2 ^ 63, 0 / 0, 1 / 0, -1 / 0 }
local SHAPES =
  { {}, { 1 }, { 3 }, { 3, 3 }, { 2, 3 }, { 3, 4, 4 }, { 2, 3, 4, 4 }, { 1, 2, 3, 3, 3 } }
local TYPES = { 'double', 'double', 'double', 'double', 'float', 'long', 'byte' }
-- What takes addresses, touches files or changes the process.
local LEFT_OUT = 'free retain __gc push save load include ^set.. class newmetatable File Storage$ '
  .. 'display window lena fabio get.*[sS]ize test'

local function pick(list)
  return list[math.random(#list)]
end

local function names_in(package, pattern)
  local names = {}
  for name in pairs(package) do
    local wanted = name:find(pattern or '')
    for left_out in LEFT_OUT:gmatch('%S+') do
      wanted = wanted and not name:find(left_out)
    end
    names[#names + 1] = wanted and name or nil
  end
  table.sort(names)
  return names
end

local function number()
  return math.random() < 0.2 and pick(WILD_NUMBERS) or math.random(3)
end

local function tensor(type_name)
  local x = torch.DoubleTensor(unpack(pick(SHAPES))):fill(number())
  x = x[type_name or pick(TYPES)](x)
  return x:dim() > 1 and math.random() < 0.2 and x:transpose(1, 2) or x
end

-- Any value, which may be or hold the tensor `x`.
local function anything(x)
  local chance = math.random()
  if chance < 0.45 then
    return number()
  elseif chance < 0.85 then
    return chance < 0.65 and x or tensor()
  end
  return pick({ true, 'x', {}, { x, x }, torch.LongStorage({ number(), number() }), io.stdout })
end

local function several(most, make, ...)
  local values = {}
  for i = 1, math.random(0, most) do
    values[i] = make(...)
  end
  return values
end

-- Each of these returns the name of a call, its function and its arguments.
local function caller(label, package, first)
  local names = names_in(package)
  return function(x)
    local name = pick(names)
    return label .. name,
      package[name],
      { first and first(x) or x, unpack(several(4, anything, x)) }
  end
end

local layers, kernels = names_in(nn, '^%u'), native.names('THNN.')
table.sort(kernels)

local function layer_call(x)
  local name = pick(layers)
  local function both_passes(...)
    local layer = nn[name](...)
    layer:backward(x, layer:forward(x, x))
  end
  return 'nn.' .. name, both_passes, several(6, number)
end

local function kernel_call(x)
  local name, arguments = pick(kernels), {}
  for code in select(2, native.kernel('THNN.' .. name)):gsub('Z', ''):gmatch('.') do
    local object = code == 'G' and torch.Generator() or code:find('[TO]') and pick({ x, tensor() })
    arguments[#arguments + 1] = object or number()
  end
  return 'THNN.' .. name, x.THNN[name], arguments
end

local CALLS = {
  caller('x:', torch.getmetatable('torch.DoubleTensor')),
  caller('storage:', torch.getmetatable('torch.DoubleStorage'), torch.DoubleTensor.storage),
  caller('torch.', torch),
  caller('image.', image),
  layer_call,
  kernel_call,
}

local describe = require('nn.failure').describe
local accepted = 0
for _ = 1, count do
  local name, callee, arguments = pick(CALLS)(tensor('double'))
  local described = {}
  for i, value in ipairs(arguments) do
    described[i] = type(value) == 'number' and value or describe(value)
  end
  io.stderr:write(name, '(', table.concat(described, ', '), ')\n')
  accepted = accepted + (pcall(callee, unpack(arguments)) and 1 or 0)
end
io.write('\n', accepted, ' ', count - accepted, '\n')
