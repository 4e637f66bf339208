require('nn')
local check = require('check')
local layers = require('layers')

local WORDS = torch.LongTensor({ { 1, 4, 1 }, { 2, 1, 5 } })
layers.check('nn.LookupTable(5, 11)', WORDS)
layers.check('nn.LookupTable(5, 3)', WORDS:int():select(2, 3))
-- Padding, scaling by frequency and the norm limit all depart from the true gradient.
local INEXACT = { skip = { 'differences' } }
layers.check('nn.LookupTable(5, 3, 1)', WORDS, INEXACT)
layers.check('nn.LookupTable(5, 3):scaleGradByFreq()', WORDS, INEXACT)
layers.check('nn.LookupTable(5, 3, 0, 1)', WORDS, INEXACT)
layers.check('nn.LookupTable(5, 3):setMaxNorm(0.5):setNormType(1.5)', WORDS, INEXACT)

check.test('indices may be floating, and updates need no gradWeight', function()
  local module, input = nn.LookupTable(3, 2):accUpdateOnly(), torch.Tensor({ 1.7, 3, 1 })
  module.weight:zero()
  module:forward(input)
  check.equal(module:backwardUpdate(input, torch.ones(3, 2), 0.5), { 0, 0, 0 })
  check.equal(module.weight, { { -1, -1 }, { 0, 0 }, { -0.5, -0.5 } })
end)

check.test('a batch large enough for threads', function()
  local module, input = nn.LookupTable(50, 33), torch.LongTensor(4001):random(50)
  local gradient = torch.randn(4001, 33)
  assert(module:forward(input):equal(module.weight:index(1, input)))
  module:backward(input, gradient)
  local expected = torch.zeros(50, 33)
  expected:indexAdd(1, input, gradient)
  check.close(module.gradWeight, expected)
end)

check.own('a bad index is named, and changes nothing', function()
  local module = nn.LookupTable(3, 2, 0, 0.01)
  local before = module.weight:clone()
  for _, bad in ipairs({ 0, 4, -1, 1e30, 0 / 0 }) do
    local input = torch.Tensor({ 1, bad })
    check.fails('index out of range: element 2', module.forward, module, input)
    check.fails('index out of range', module.backward, module, input, torch.ones(2, 2))
  end
  check.fails('gradOutput should have', module.backward, module, torch.ones(2), torch.ones(3))
  check.equal({ module.weight, module.gradWeight:norm() }, { before, 0 })
  check.fails(
    'use backwardUpdate',
    module.backward,
    module:accUpdateOnly(),
    torch.ones(1),
    before[1]
  )
end)
