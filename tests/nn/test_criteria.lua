require('nn')
local check = require('check')
local layers = require('layers')

local function map(value, f)
  if type(value) ~= 'table' then
    return torch.type(value) == 'torch.DoubleTensor' and f(value) or value
  end
  local result = {}
  for i, item in ipairs(value) do
    result[i] = map(item, f)
  end
  return result
end

local function flat(value)
  local tensors = {}
  map(value, function(tensor)
    tensors[#tensors + 1] = tensor
  end)
  return tensors
end

local function strided(tensor)
  return torch.cat(tensor * 9, tensor, tensor:dim() + 1):select(tensor:dim() + 1, 2)
end

local function run(criterion, input, target)
  local loss = criterion:forward(input, target)
  local gradient = criterion:backward(input, target)
  return { loss, (nn.utils.recursiveCopy(nil, gradient)) }
end

local function check_differences(criterion, input, target, gradient)
  for i, tensor in ipairs(flat(input)) do
    local step = check.sample(40 + i, tensor:size()):mul(1e-6)
    tensor:add(step)
    local above = criterion:forward(input, target)
    tensor:add(-2, step)
    local below = criterion:forward(input, target)
    tensor:add(step)
    check.close(flat(gradient)[i]:dot(step) * 1e6, (above - below) / 2e-6, 1e-6)
  end
end

local WEIGHTS = { 0.5, 2, 1, 3, 0.1 }
local cases = {}

-- Checks values and fields against Torch7's, then finite differences, copies, strides and floats.
local function verify(constructor, input_sizes, target_sizes, range)
  cases[constructor] = (cases[constructor] or 0) + 1
  local name = ('nn.%s, case %d'):format(constructor, cases[constructor])
  local function make()
    return loadstring('local weights = ... return nn.' .. constructor)(torch.Tensor(WEIGHTS))
  end
  local function arguments()
    return unpack(layers.input({ input_sizes, target_sizes }, range or { -2, 2 }))
  end
  check.own(name .. ', strided', function()
    check.close(run(make(), unpack(map({ arguments() }, strided))), run(make(), arguments()))
  end)
  check.test(name, function()
    local criterion, input, target = make(), arguments()
    check.recorded({ tostring(criterion), layers.fields(criterion) })
    local expected = run(criterion, input, target)
    check.recorded(expected)
    check_differences(criterion, input, target, expected[2])
    check.close(run(criterion:clone(), input, target), expected)
    local float = torch.DoubleTensor.float
    local single = run(criterion:float(), map(input, float), map(target, float))
    check.close(single, { expected[1], map(expected[2], float) }, 1e-4)
    criterion = make()
    criterion.sizeAverage = false
    check.recorded(run(criterion, input, target))
  end)
end

local T, Long = torch.Tensor, torch.LongTensor
local SIGNS, CLASSES, UNIT = T({ 1, -1, -1, 1, -1 }), T({ 2, 5, 2 }), { 0.05, 0.95 }

for name in ('MSE Abs SmoothL1 Margin SoftMargin'):gmatch('%S+') do
  verify(name .. 'Criterion()', '3x37', '111')
end
verify('MSECriterion(false)', '1', '1')
verify('MarginCriterion(0.3)', '5', SIGNS)
verify('DistKLDivCriterion()', '3x13', '3x13')
verify('L1Cost()', '3x13')
verify('WeightedMSECriterion(weights)', '3x5', '3x5')
verify('SpatialAutoCropMSECriterion()', '2x3x4', '2x3x4')
for _, name in ipairs({ 'BCE', 'MultiLabelSoftMargin' }) do
  verify(name .. 'Criterion()', '3x13', '3x13', UNIT)
  verify(name .. 'Criterion(weights)', '3x5', '3x5', UNIT)
  verify(name .. 'Criterion(weights, false)', '5', '5', UNIT)
end
for _, constructor in ipairs({
  'ClassNLLCriterion()',
  'ClassNLLCriterion(weights)',
  'ClassNLLCriterion(weights, true, 2)',
  'CrossEntropyCriterion()',
  'CrossEntropyCriterion(weights, false)',
  'MultiMarginCriterion()',
  'MultiMarginCriterion(2, weights, 0.5)',
  'ClassSimplexCriterion(5)',
  'MultiCriterion():add(nn.ClassNLLCriterion(), 0.5):add(nn.CrossEntropyCriterion())',
  'ModuleCriterion(nn.ClassNLLCriterion(), nn.LogSoftMax())',
}) do
  verify(constructor, '3x5', CLASSES)
  verify(constructor, '5', 4)
end
verify('CrossEntropyCriterion()', '3x5x1x1', Long({ { 2 }, { 5 }, { 1 } }))
verify('SpatialClassNLLCriterion(weights)', '2x5x1x3', Long({ { { 1, 5, 2 } }, { { 3, 3, 4 } } }))
verify('MultiLabelMarginCriterion()', '2x4', T({ { 3, 1, 0, 2 }, { 4, 4, 2, 0 } }))
verify('MultiLabelMarginCriterion()', '4', T({ 2, 0, 0, 0 }))
verify('HingeEmbeddingCriterion(0.5)', '5', SIGNS, UNIT)
verify('HingeEmbeddingCriterion()', '1', -1, UNIT)
verify('L1HingeEmbeddingCriterion(9)', { '4', '4' }, -1)
verify('L1HingeEmbeddingCriterion(0.1)', { '4', '4' }, -1)
verify('L1HingeEmbeddingCriterion()', { '4', '4' }, 1)
verify('MarginRankingCriterion(0.5)', { '5', '5' }, SIGNS)
verify('MarginRankingCriterion(9)', { '1', '1' }, -1)
verify('CosineEmbeddingCriterion(-0.2)', { '5x3', '5x3' }, SIGNS)
verify('CosineEmbeddingCriterion()', { '3', '3' }, 1)
verify('DistanceRatioCriterion()', { '5', '5' })
verify('ModuleCriterion(nn.MSECriterion(), nn.Tanh(), nn.Sigmoid())', '5', '5')
verify(
  'ParallelCriterion():add(nn.MSECriterion(), 0.5):add(nn.ClassNLLCriterion())',
  { '4', '3x5' },
  { '4', CLASSES }
)
verify(
  'ParallelCriterion(true):add(nn.MSECriterion()):add(nn.AbsCriterion(), 2)',
  { '4', '4' },
  '4'
)

check.test('values at kinks and extremes', function()
  local x, y = T({ 0, 1, 0, 1, 0.5 }), T({ 1, 0, 0, 1, -1 })
  for name in ('Abs SmoothL1 Margin BCE DistKLDiv HingeEmbedding'):gmatch('%S+') do
    check.recorded(run(nn[name .. 'Criterion'](), x, y))
  end
  check.recorded(run(nn.L1Cost(), y))
  check.recorded(run(nn.MultiLabelSoftMarginCriterion(), T({ 100, -100 }), T({ 0, 1 })))
  check.recorded(run(nn.ClassNLLCriterion(), torch.ones(2, 2), T({ -100, -100 })))
  check.recorded(run(nn.MarginRankingCriterion(), { T({ 2, 1 }), T({ 1, 1 }) }, T({ 1, -1 })))
  check.recorded(run(nn.L1HingeEmbeddingCriterion(), { T({ 1.5, 2 }), T({ 1, 2.5 }) }, -1))
  check.recorded(run(nn.CosineEmbeddingCriterion(), { T({ 0, 0 }), T({ 0, 1 }) }, 1))
end)

check.own('logistic losses do not overflow', function()
  check.close(run(nn.SoftMarginCriterion(), T({ 1000 }), T({ -1 })), { 1000, { 1 } })
  check.close(nn.DistanceRatioCriterion():forward({ T({ 2000 }), T({ 1000 }) }), 1000)
end)

check.own('the mean of many floats is as accurate as one', function()
  local x = torch.FloatTensor(300001):fill(0.1)
  check.close(nn.MSECriterion():float():forward(x, x * 2) * 100, 1, 1e-6)
end)

check.test('further results and methods', function()
  check.equal({ nn.ClassNLLCriterion(T({ 2, 3 })):forward(T({ -1, -4 }), 2) }, { 4, 3 })
  check.equal({ nn.MSECriterion()(T({ 1 }), T({ 3 })) }, { 4, { -4 } })
  local simplex, input = nn.ClassSimplexCriterion(4), check.sample(1, 3, 4)
  check.recorded({ simplex:getPredictions(input[1]), simplex:getTopPrediction(input) })
  local image = check.sample(1, 1, 5, 6)
  check.recorded(nn.SpatialAutoCropMSECriterion():forward(torch.ones(1, 2, 2), image))
  local entropy = nn.CrossEntropyCriterion()
  entropy.nll.sizeAverage = false
  check.close(entropy:forward(torch.zeros(3, 2), torch.ones(3)), 3 * math.log(2))
  local module, pair = nn.CriterionTable(nn.MSECriterion()), { T({ 1 }), T({ 3 }) }
  check.equal({ module:forward(pair), module:backward(pair) }, { 4, { { -4 } } })
end)

check.test('scripts may call a kernel themselves', function()
  local x, y, loss = T({ 1, 2 }), T({ 3, 6 }), T(1)
  x.THNN.MSECriterion_updateOutput(x:cdata(), y:cdata(), loss:cdata(), true)
  check.equal(loss, { 10 })
end)

check.own('the plain likelihood kernels give a loss for each label', function()
  local bind, x = require('luatorch.ffi.native').bind, T({ { -1, -2 }, { -3, -4 }, { -5, -6 } })
  local labels, weights, result = Long({ 1, 7, 0 }), T({ 2, 3 }), T()
  check.equal(bind('nll_loss')(result, x, labels, weights, 7, 0), 5)
  check.equal(result, { 6, 0, 10 })
  bind('nll_loss_backward')(result, T({ 1, 1, 4 }), x, labels, weights, 7, 0)
  check.equal(result, { { 0, -3 }, { 0, 0 }, { -8, 0 } })
end)

check.own('bad targets are named', function()
  local function fails(text, criterion, input, target)
    check.fails(text, criterion.forward, criterion, input, target)
  end
  local scores = torch.zeros(2, 3)
  for _, name in ipairs({ 'ClassNLL', 'CrossEntropy', 'MultiMargin' }) do
    for _, bad in ipairs({ 0, 4, 0 / 0 }) do
      fails('out of range: element 2', nn[name .. 'Criterion'](), scores, T({ 1, bad }))
    end
    fails('expected 2 ', nn[name .. 'Criterion'](), scores, T({ 1, 1, 1 }))
  end
  fails('is 4, not between 1 and 3', nn.MultiLabelMarginCriterion(), scores[1], T({ 1, 0, 4 }))
  fails('vector of 3 elements', nn.ClassNLLCriterion(T({ 1, 2 })), scores, T({ 1, 1 }))
  fails('expected a target of size', nn.SpatialClassNLLCriterion(), T(1, 2, 2, 3), T(1, 3, 2))
  fails('input is [2 x 3], target is [5]', nn.MSECriterion(), scores, torch.zeros(5))
  fails('target is a FloatTensor', nn.MSECriterion(), scores, scores:float())
  fails('expects a tensor as its target, got number', nn.MSECriterion(), scores, 1)
  fails('between 0~1, but got 1.5', nn.BCECriterion(), T({ 0.5, 1.5 }), T({ 1, 1 }))
  fails('tensor as its input', nn.HingeEmbeddingCriterion(), {}, 1)
  fails('for criterion 1', nn.ParallelCriterion():add(nn.MSECriterion()), { scores })
  fails('a table of two tensors', nn.MarginRankingCriterion(), T({ 1, 2 }), 1)
end)

-- Torch7 has this class in nngraph.
check.own('a criterion as a module scales its gradient, and gives none to the target', function()
  local module, pair = nn.ModuleFromCriterion(nn.MSECriterion()), { T({ 1, 2 }), T({ 0, 0 }) }
  check.equal(module:forward(pair), { 2.5 })
  check.equal(module:backward(pair, T({ 3 })), { { 3, 6 }, { 0, 0 } })
  module, pair = nn.ModuleFromCriterion(nn.ClassNLLCriterion()), { T({ { 1, 2 } }), Long({ 2 }) }
  check.equal(module:clearState():forward(pair), { -2 })
  check.equal(module:backward(pair, T({ 3 })), { { { 0, -3 } }, Long({ 0 }) })
end)
