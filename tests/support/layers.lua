-- Declares the standard test of a layer from a short record:
--
--   layers.check('nn.Linear(3, 4)', '2x3')
--   layers.check('nn.CAddTable()', { '2x3', '2x3' }, { range = { 1, 2 } })
--
-- The constructor is a Lua expression, or a function if the options have a `name`. In the input, a
-- string stands for a sample of those sizes; tensors, numbers and tables stand for themselves. Only
-- its DoubleTensors are differentiated. The generator is seeded before every forward. Options:
--
--   name       the test's name, in place of the constructor and input
--   range      the samples' interval, by default { -1, 1 }
--   evaluate   true to call evaluate() first
--   ignore     a list of fields that may differ from Torch7's
--   tolerance  for recorded values and finite differences
--   own        true if Torch7 fails the test: nothing is recorded
--   skip       a list of the steps below that do not apply, or 'backward' for all gradients
local check = require('check')
local digest = require('digest')

-- on_device.lua sets `moved`, which gives a layer's stand-in on a GPU.
local layers = {}

local SEED, STEP = 11, 1e-6

-- Torch7 only supplies the recorded values: many of its layers would fail the later steps.
local IS_LUATORCH = package.loaded['luatorch.setup'] ~= nil

local function is_real(value)
  return torch.type(value) == 'torch.DoubleTensor' or torch.type(value) == 'torch.FloatTensor'
end

-- The same structure, with f(leaf) for every leaf, in a fixed order.
local function map(value, f)
  if torch.type(value) ~= 'table' then
    return f(value)
  end
  local result = {}
  for i, item in ipairs(value) do
    result[i] = map(item, f)
  end
  return result
end

local function map_reals(value, f)
  return map(value, function(leaf)
    return is_real(leaf) and leaf:dim() > 0 and f(leaf) or leaf
  end)
end

local function copy(value)
  return map(value, function(leaf)
    return torch.isTensor(leaf) and leaf:clone() or leaf
  end)
end

local function cast(value, name)
  return map(copy(value), function(leaf)
    return is_real(leaf) and leaf:type(name) or leaf
  end)
end

local function samples_like(value, seed)
  return map_reals(value, function(tensor)
    seed = seed + 1
    return check.sample(seed, tensor:size())
  end)
end

local function strided(value)
  return map_reals(value, function(tensor)
    local sizes = tensor:size():totable()
    sizes[#sizes + 1] = 2
    return tensor.new(torch.LongStorage(sizes)):fill(0 / 0):select(#sizes, 2):copy(tensor)
  end)
end

-- Calls f(x, y) for each floating tensor x in `a` and its counterpart in `b`.
local function zip(a, b, f)
  if torch.type(a) == 'table' then
    for i, item in ipairs(a) do
      zip(item, b[i], f)
    end
  elseif is_real(a) and a:dim() > 0 then
    f(a, b)
  end
end

local function dot(a, b)
  local total = 0
  zip(a, b, function(x, y)
    total = total + x:dot(y)
  end)
  return total
end

local function add(a, scale, b)
  zip(a, b, function(x, y)
    x:add(scale, y)
  end)
  return a
end

-- The input that a record describes.
function layers.input(description, range)
  local seed, low, high = 0, unpack(range or { -1, 1 })
  return map(description, function(leaf)
    if type(leaf) ~= 'string' then
      return leaf
    end
    local sizes = {}
    for size in leaf:gmatch('%d+') do
      sizes[#sizes + 1] = tonumber(size)
    end
    seed = seed + 1
    return check.sample(seed, torch.LongStorage(sizes)):add(1):mul((high - low) / 2):add(low)
  end)
end

-- An object's public fields. Tensors may be uninitialised, so only their type and sizes count.
function layers.fields(value, ignored)
  if torch.isTensor(value) then
    local sizes = value:dim() > 0 and table.concat(value:size():totable(), 'x') or ''
    return torch.type(value):match('%.(%u)') .. sizes
  elseif type(value) ~= 'table' then
    return type(value) == 'function' and 'function' or value
  end
  local fields = {}
  for key, item in pairs(value) do
    if not (ignored and ignored[key]) and not tostring(key):find('^_') then
      fields[key] = layers.fields(item, ignored)
    end
  end
  return fields
end

local Case = {}
Case.__index = Case

function Case:build()
  torch.manualSeed(SEED)
  local module = self.make()
  if self.evaluate then
    module:evaluate()
  end
  return module
end

local function forward(module, input)
  torch.manualSeed(SEED + 1)
  return module:forward(input)
end

-- One pass from zeroed gradients. Layers may work in place, so `prepare` makes their arguments.
function Case:run(module, prepare)
  local input = prepare(self.input)
  local result = { output = copy(forward(module, input)) }
  if not self.skipped.backward then
    module:zeroGradParameters()
    result.gradInput = copy(module:backward(input, prepare(samples_like(result.output, 100))))
    result.gradParameters = copy(select(2, module:parameters()) or {})
  end
  return result
end

local steps = {}

local function step(name, body)
  steps[#steps + 1] = { name = name, body = body }
end

step('differences', function(case, expected)
  if case.skipped.backward then
    return
  end
  local gradOutput = samples_like(expected.output, 100)
  local function slope(move)
    local function loss(distance)
      local module, input = case:build(), copy(case.input)
      move(module, input, distance)
      return dot(gradOutput, forward(module, input))
    end
    return (loss(STEP) - loss(-STEP)) / (2 * STEP)
  end
  local direction, tolerance = samples_like(case.input, 200), case.tolerance or 1e-6
  local numeric = slope(function(_, input, distance)
    add(input, distance, direction)
  end)
  check.close(dot(direction, expected.gradInput), numeric, tolerance)
  direction = samples_like(expected.gradParameters, 300)
  numeric = slope(function(module, _, distance)
    add(module:parameters() or {}, distance, direction)
  end)
  check.close(dot(direction, expected.gradParameters), numeric, tolerance)
end)

-- A second pass gives the same results, and adds its scaled gradients to the first's.
step('accumulate', function(case, expected)
  local module, input = case:build(), copy(case.input)
  case:run(module, copy)
  check.close(forward(module, input), expected.output)
  if not case.skipped.backward then
    local gradOutput = samples_like(expected.output, 100)
    check.close(module:updateGradInput(input, gradOutput), expected.gradInput)
    module:accGradParameters(input, gradOutput, 0.5)
    local total = add(copy(expected.gradParameters), 0.5, expected.gradParameters)
    check.close(select(2, module:parameters()) or {}, total)
  end
end)

step('float', function(case, expected)
  local function to_float(value)
    return cast(value, 'torch.FloatTensor')
  end
  local used = case:build()
  case:run(used, copy)
  for _, module in ipairs({ case:build(), used }) do
    for key, value in pairs(case:run(module:float(), to_float)) do
      check.close(value, to_float(expected[key]), 1e-4)
    end
  end
end)

step('strided', function(case, expected)
  check.close(case:run(case:build(), strided), expected)
end)

step('clone', function(case, expected)
  local module = case:build()
  case:run(module, copy)
  check.close(case:run(module:clone(), copy), expected)
end)

step('clearState', function(case, expected)
  local module = case:build()
  case:run(module, copy)
  module:clearState()
  assert(not torch.isTensor(module.output) or module.output:dim() == 0, 'the output is kept')
  check.close(case:run(module, copy), expected)
end)

local function set_of(list)
  local set = {}
  for _, item in ipairs(list or {}) do
    set[item] = true
  end
  return set
end

local function verify(case)
  local module = case:build()
  local record = case.own and function() end or check.recorded
  record({ tostring(module), layers.fields(module, set_of(case.ignore)) })
  record({ module:parameters() or {}, torch.random() })
  local expected = case:run(layers.moved and layers.moved(module) or module, copy)
  -- PyTorch finds the positions of bilinear samples in double precision, and Torch7 in single.
  record(expected, case.tolerance or layers.moved and 1e-6 or nil)
  for _, entry in ipairs(IS_LUATORCH and not layers.moved and steps or {}) do
    if not case.skipped[entry.name] then
      local ok, problem = pcall(entry.body, case, expected)
      if not ok then
        error(("in the step '%s': %s"):format(entry.name, problem), 0)
      end
    end
  end
end

local function label(description)
  if torch.type(description) ~= 'table' then
    return type(description) == 'string' and description or digest.of(description):match('%S+')
  end
  local parts = {}
  for i, item in ipairs(description) do
    parts[i] = label(item)
  end
  return '{' .. table.concat(parts, ', ') .. '}'
end

function layers.check(constructor, input, options)
  options = options or {}
  local name = options.name
    or ('%s on %s%s'):format(constructor, label(input), options.evaluate and ', evaluating' or '')
  local declare = options.own and check.own or check.test
  declare((name:gsub('%s+', ' ')), function()
    local case = setmetatable({ skipped = set_of(options.skip) }, Case)
    for key, value in pairs(options) do
      case[key] = value
    end
    case.make = type(constructor) == 'string' and assert(loadstring('return ' .. constructor))
      or constructor
    case.input = layers.input(input, options.range)
    verify(case)
  end)
end

return layers
