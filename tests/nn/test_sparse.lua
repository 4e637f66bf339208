require('nn')
local check = require('check')
local layers = require('layers')

local T, Long = torch.Tensor, torch.LongTensor

-- Two rounds of training: the first with one backward pass, the second with two.
local function train(module, input)
  for passes = 1, 2 do
    module:zeroGradParameters()
    for pass = 1, passes do
      local output = module:forward(input)
      check.recorded(output)
      module:backward(input, check.sample(pass, output:size()), 0.5)
      check.recorded(module.doGradInput and module.gradInput)
    end
    module:updateParameters(0.1)
    check.recorded({ module.weight, module.bias, module.gradBias })
  end
  module:backwardUpdate(input, check.sample(3, module:forward(input):size()), 0.1)
  check.recorded({ module.weight, module.bias })
end

local SAMPLE = T({ { 2, 0.5 }, { 7, -1 }, { 2, 3 } })

for name, input in pairs({
  ['one sample'] = SAMPLE,
  ['a table'] = { SAMPLE, T({ { 1, 2 } }) },
  ['a tensor'] = T({ { { 1, 2 }, { 3, 4 } }, { { 3, -1 }, { 6, 0 } } }),
}) do
  check.test('SparseLinear on ' .. name, function()
    torch.manualSeed(1)
    local module = nn.SparseLinear(7, 3, true)
    check.recorded(layers.fields(module))
    train(module, input)
  end)
end

check.own('SparseLinear passes finite differences', function()
  local module, input = nn.SparseLinear(7, 3, true), SAMPLE:clone()
  local jacobian = nn.SparseJacobian
  check.close(jacobian.testJacobian(module, input), 0, 1e-7)
  check.close(
    jacobian.testJacobianParameters(module, input, module.weight, module.gradWeight),
    0,
    1e-7
  )
  check.close(jacobian.testJacobianUpdateParameters(module, input, module.bias), 0, 1e-7)
  check.equal({ jacobian.testIO(module, input) }, { 0, 0 })
  check.equal(input:select(2, 1), SAMPLE:select(2, 1))
  assert(jacobian.testJacobianParameters(module, input, module.weight, module.weight) > 0.1)
end)

check.own('SparseLinear takes empty samples and floats, and names bad input', function()
  local module = nn.SparseLinear(7, 3)
  local expected = module:forward(SAMPLE):float()
  check.equal(module:forward({ T(), SAMPLE })[1], module.bias)
  check.close(module:clearState():float():forward(SAMPLE:float()), expected, 1e-6)
  check.fails('8 not between 1 and 7', module.forward, module, T({ { 8, 1 } }))
  check.fails('Kx2', module.forward, module, T(2, 3))
end)

local KEYS, VALUES = Long({ 1, 5, 1, 2 }), T({ 2, 4, -1, 0.5 })

for name, input in pairs({
  ['one sample'] = { KEYS, VALUES },
  ['tables'] = { KEYS:split(3), VALUES:split(3) },
  ['joined samples'] = { KEYS, VALUES, Long({ 1, 3 }) },
}) do
  -- Torch7 cannot train a normalising layer on a lone sample.
  for _, normalize in ipairs(name == 'one sample' and { false } or { false, true }) do
    check.test(('IndexLinear on %s, normalize = %s'):format(name, normalize), function()
      torch.manualSeed(1)
      local module = nn.IndexLinear(6, 3, not normalize, 1, nil, nil, normalize)
      check.recorded(layers.fields(module))
      module:reset()
      module:training()
      module.weightDecay = 0.01
      train(module, input)
      module:evaluate()
      check.recorded(module:forward({ Long({ 1, 3 }), T({ -9, 2 }) }))
    end)
  end
end

check.own('IndexLinear takes floats, and names bad input', function()
  local module = nn.IndexLinear(5, 3)
  module:reset()
  local expected = module:forward({ KEYS, VALUES }):float()
  check.close(module:clone():float():forward({ KEYS, VALUES:float() }), expected, 1e-6)
  check.fails('is 6, not between 1 and 5', module.forward, module, { KEYS + 1, VALUES })
  check.fails('sizes add up to 5', module.forward, module, { KEYS, VALUES, Long({ 2, 3 }) })
  check.fails('expects {keys, values}', module.forward, module, { {}, {} })
  check.fails('in sample 1', module.forward, module, { KEYS, T(3):zero() })
end)
