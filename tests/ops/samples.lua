-- Stand-ins for the arguments in records.lua. Each is made anew for every call and element type.
local digest = require('digest')

local samples = {}

local Maker = {}

-- An argument that `make(type_name)` builds.
function samples.made(make)
  return setmetatable({ make = make }, Maker)
end

function samples.build(argument, type_name)
  return getmetatable(argument) == Maker and argument.make(type_name) or argument
end

local function typed(tensor, type_name)
  return tensor:type('torch.' .. type_name .. 'Tensor')
end

local function is_floating(type_name)
  return type_name == 'Float' or type_name == 'Double' or type_name == 'Half'
end

-- 1 to `count` in an order that depends on `seed`. Samples have no ties, whose order is not Torch7's.
local function shuffled(seed, count)
  local values, draw = {}, digest.stream(seed)
  for i = 1, count do
    local j = math.floor((draw() + 1) / 2 * i) + 1
    values[i] = values[j]
    values[j] = i
  end
  return values
end

-- `spread(k, count, type_name)` gives the k-th smallest element.
local function family(spread)
  return function(seed, ...)
    local sizes = { ... }
    return samples.made(function(type_name)
      local x = torch.DoubleTensor(unpack(sizes))
      local storage, count = x:storage(), x:nElement()
      for i, k in ipairs(shuffled(seed, count)) do
        storage[i] = spread(k, count, type_name)
      end
      return typed(x, type_name)
    end)
  end
end

-- Of both signs where the type has them, and never 0.
samples.signed = family(function(k, count, type_name)
  local centred = k - math.floor(count / 2) - (k <= count / 2 and 1 or 0)
  return type_name == 'Byte' and 7 * k or is_floating(type_name) and 0.37 * centred or 3 * centred
end)

samples.positive = family(function(k, _, type_name)
  return is_floating(type_name) and 0.29 * k or k
end)

-- Between 0 and 1; for integers, from 1 to 3.
samples.small = family(function(k, count, type_name)
  return is_floating(type_name) and k / (count + 1) or k % 3 + 1
end)

-- These values, in the type under test or else in `fixed_type`.
function samples.of(values, fixed_type)
  return samples.made(function(type_name)
    return typed(torch.DoubleTensor(values), fixed_type or type_name)
  end)
end

function samples.storage(values, fixed_type)
  return samples.made(function(type_name)
    return torch[(fixed_type or type_name) .. 'Storage'](values)
  end)
end

function samples.list(...)
  local items = { ... }
  return samples.made(function(type_name)
    local list = {}
    for i, item in ipairs(items) do
      list[i] = samples.build(item, type_name)
    end
    return list
  end)
end

-- The same elements with gaps between them and the dimensions reversed in memory.
function samples.strided(x)
  local sizes, strides, stride = x:size(), x:stride(), 2
  for d = 1, x:dim() do
    strides[d], stride = stride, stride * sizes[d] + 1
  end
  return x.new(x.new(stride + 3):copy(torch.zeros(stride + 3)):storage(), 3, sizes, strides):copy(x)
end

return samples
