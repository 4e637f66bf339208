-- th fuzz_kernels.lua SEED MIXTURES
-- Takes a valid call of each THNN kernel and spoils it: in every single way below, and then in
-- MIXTURES random combinations. Nearly right arguments get past checks that stop random ones. Each
-- call goes to stderr before it is made. Prints how many were accepted and refused.
require('nn')
local ffi = require('ffi')
local native = require('luatorch.ffi.native')

local seed, mixtures = tonumber(arg[1]), tonumber(arg[2])
math.randomseed(seed)
torch.manualSeed(seed)

local function copy(arguments)
  local result = { n = arguments.n }
  for i = 1, arguments.n do
    result[i] = torch.isTensor(arguments[i]) and arguments[i]:clone() or arguments[i]
  end
  return result
end

local names, kernels, valid = native.names('THNN.'), {}, {}
local THNN = torch.DoubleTensor().THNN
table.sort(names)
for _, name in ipairs(names) do
  kernels[name] = THNN[name]
  THNN[name] = function(...)
    valid[name] = copy(table.pack(...))
    return kernels[name](...)
  end
end
paths.dofile('kernel_samples.lua')

-- Unlike a tensor's method, the kernel takes sizes of 0, which Python can pass.
local resize = native.bind('resize')

local function with_size(x, d, size)
  local sizes, result = x:size():totable(), x.new()
  sizes[d] = size
  resize(result, ffi.new('int64_t[?]', #sizes + 1, #sizes, unpack(sizes)))
  return result:fill(1)
end

-- The same sizes over a single element.
local function expanded(x)
  return x:dim() > 0 and x.new():resize(torch.LongStorage(x:dim()):fill(1)):fill(1):expandAs(x) or x
end

local function variants_of_tensor(x)
  local all = { x.new(), x:float(), x:long(), x.new(1):fill(1), x.new(2, 3):fill(1) }
  if x:dim() == 0 then
    return all
  end
  local shrunk = x:clone()
  shrunk:storage():resize(x:nElement() - 1)
  all[#all + 1] = shrunk
  all[#all + 1] = x:clone():view(-1)
  all[#all + 1] = nn.utils.addSingletonDimension(x:clone())
  all[#all + 1] = x:clone():transpose(1, x:dim())
  all[#all + 1] = expanded(x)
  for _, value in ipairs({ 0, -1, 40, 2 ^ 62, 0 / 0 }) do
    all[#all + 1] = x:clone():fill(value)
  end
  for d = 1, x:dim() do
    for _, size in ipairs({ 0, 1, x:size(d) - 1, x:size(d) + 40 }) do
      all[#all + 1] = with_size(x, d, size)
    end
  end
  return all
end

-- No size here is both large and possible to allocate.
local NUMBERS = { 0, -1, 1, 2, 3, 40, -40, 2 ^ 31, 2 ^ 32 + 1, 2 ^ 63 - 1024, -2 ^ 63, 0 / 0 }

local function variants(value)
  if torch.isTensor(value) then
    return variants_of_tensor(value)
  end
  return type(value) == 'number' and NUMBERS or type(value) == 'boolean' and { not value } or {}
end

-- Each way is a description, and a function that changes a copy of the arguments.
local function ways_to_spoil(arguments)
  local ways = {}
  local function add(i, description, make)
    local function spoil(spoiled)
      spoiled[i] = make(spoiled)
    end
    ways[#ways + 1] = { ('#%d = %s'):format(i, description), spoil }
  end
  for i = 1, arguments.n do
    for k, variant in ipairs(variants(arguments[i])) do
      add(i, 'variant ' .. k, function()
        return torch.isTensor(variant) and variant.new():set(variant) or variant
      end)
    end
    for j = 1, torch.isTensor(arguments[i]) and arguments.n or 0 do
      if torch.isTensor(arguments[j]) then
        add(i, j == i and 'nil' or '#' .. j, function(spoiled)
          return j ~= i and spoiled[j] or nil
        end)
        add(i, ('#%d, both expanded'):format(j), function(spoiled)
          spoiled[j] = expanded(arguments[j]:clone())
          return spoiled[j]
        end)
        add(i, 'a view of #' .. j, function(spoiled)
          return spoiled[j] and spoiled[j].new():set(spoiled[j])
        end)
      end
    end
  end
  return ways
end

local outcomes = { [true] = 0, [false] = 0 }

local function attempt(name, ...)
  local arguments, descriptions = copy(valid[name]), {}
  for i, way in ipairs({ ... }) do
    descriptions[i] = way[1]
    way[2](arguments)
  end
  io.stderr:write(name .. ': ' .. table.concat(descriptions, ', ') .. '\n')
  local accepted = pcall(kernels[name], unpack(arguments, 1, arguments.n))
  outcomes[accepted] = outcomes[accepted] + 1
end

for _, name in ipairs(names) do
  local ways = ways_to_spoil(assert(valid[name], 'kernel_samples.lua never calls ' .. name))
  local function any()
    return ways[math.random(#ways)]
  end
  for _, way in ipairs(ways) do
    attempt(name, way)
  end
  for i = 1, mixtures do
    attempt(name, any(), any(), i % 2 == 0 and any() or nil)
  end
end
io.write('\n', outcomes[true], ' ', outcomes[false], '\n')
