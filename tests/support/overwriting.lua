-- Finds which gradients of a layer survive an in-place change, between forward and backward, to its
-- input or its output. The cases are those of every `layers.check` in tests/nn.
local check = require('check')
local layers = require('layers')

local overwriting = {}

local function each_real(value, f)
  if torch.type(value) == 'table' then
    for _, item in ipairs(value) do
      each_real(item, f)
    end
  elseif torch.type(value) == 'torch.DoubleTensor' and value:dim() > 0 then
    f(value)
  end
  return value
end

local function copy(value)
  return torch.deserialize(torch.serialize(value))
end

local function scramble(value)
  local seed = 70
  return each_real(value, function(tensor)
    seed = seed + 1
    tensor:copy(check.sample(seed, tensor:size()))
  end)
end

-- The cases that the test files in `folder` declare, without declaring them.
function overwriting.layer_cases(folder)
  local cases, saved = {}, { check.test, check.own, layers.check }
  local function ignore() end
  check.test, check.own = ignore, ignore
  function layers.check(constructor, input, options)
    options = options or {}
    if not options.own and not table.concat(options.skip or {}):find('backward') then
      local make = type(constructor) == 'string' and loadstring('return ' .. constructor)
      cases[#cases + 1] = {
        name = options.name or constructor,
        make = make or constructor,
        input = layers.input(input, options.range),
        evaluate = options.evaluate,
      }
    end
  end
  for name in paths.files(folder, 'test_') do
    local path = paths.concat(folder, name)
    local file = assert(io.open(path))
    if file:read('*a'):find('layers%.check%(') then
      dofile(path)
    end
    file:close()
  end
  check.test, check.own, layers.check = unpack(saved)
  return cases
end

-- Criteria, each with an input and a target.
function overwriting.criterion_cases()
  local classes, signs = torch.Tensor({ 2, 5, 2 }), torch.Tensor({ 1, -1, -1 })
  local cases = {}
  local function add(names, input, target)
    for name in names:gmatch('%S+') do
      cases[#cases + 1] = {
        name = name,
        make = loadstring('return nn.' .. name:gsub('^%w+', '%0Criterion')),
        input = layers.input(input, { 0.05, 0.95 }),
        target = layers.input({ input, target }, { 0.05, 0.95 })[2],
      }
    end
  end
  add('MSE() Abs() SmoothL1() Margin(0.1) SoftMargin() DistKLDiv() BCE()', '3x5', '3x5')
  add('MultiLabelSoftMargin() WeightedMSE(torch.range(1,5))', '3x5', '3x5')
  add('Module(nn.MSECriterion(),nn.Tanh())', '3x5', '3x5')
  add('SpatialAutoCropMSE()', '2x3x4', '2x3x4')
  add('ClassNLL() CrossEntropy() MultiMargin(2) ClassSimplex(5)', '3x5', classes)
  add('MultiLabelMargin()', '4', torch.Tensor({ 2, 0, 0, 0 }))
  add('HingeEmbedding(0.1)', '3', signs)
  add('L1HingeEmbedding(9)', { '4', '4' }, -1)
  add('MarginRanking(0.1)', { '3', '3' }, signs)
  add('CosineEmbedding()', { '3x4', '3x4' }, signs)
  add('DistanceRatio()', { '5', '5' }, 1)
  return cases
end

-- `changed` is 'input', 'output' or nil. A case with a `target` is a criterion's.
local function gradients(case, changed)
  torch.manualSeed(1)
  local module, input = case.make(), copy(case.input)
  if case.evaluate then
    module:evaluate()
  end
  local output = module:forward(input, case.target)
  local given = case.target
    or each_real(copy(output), function(tensor)
      tensor:set(check.sample(5, tensor:size()))
    end)
  scramble(({ input = input, output = output })[changed])
  if case.target then
    return module, { gradInput = module:backward(input, given) }
  end
  module:zeroGradParameters()
  local gradInput = module:backward(input, given)
  return module, { gradInput = gradInput, parameters = select(2, module:parameters()) }
end

-- The case's class, and a list such as { 'gradInput from input' } of what backward rereads.
function overwriting.rereads(case)
  local module, expected = gradients(case)
  local found = {}
  for _, changed in ipairs({ 'input', 'output' }) do
    local ran, _, actual = pcall(gradients, case, changed)
    for _, result in ipairs({ 'gradInput', 'parameters' }) do
      if not (ran and pcall(check.close, actual[result], expected[result])) then
        found[#found + 1] = result .. ' from ' .. changed
      end
    end
  end
  return torch.type(module):gsub('^nn%.', ''), found
end

return overwriting
