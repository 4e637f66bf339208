require('nn')
local check = require('check')
local layers = require('layers')

for _, arguments in ipairs({ '', '0', '0.3, true', '0.3, false, true', '0.3, true, true' }) do
  layers.check('nn.Dropout(' .. arguments .. ')', '3x13')
  layers.check('nn.Dropout(' .. arguments .. ')', '5', { evaluate = true })
end

local FORWARD_ONLY = { evaluate = true, skip = { 'backward' } }
layers.check('nn.Dropout(0.3, false, false, true)', '3x13', FORWARD_ONLY)
for _, input in ipairs({ '7x2x3', '3x5x2x3' }) do
  layers.check('nn.SpatialDropout(0.4)', input)
  layers.check('nn.VolumetricDropout(0.4)', input .. 'x2')
end
layers.check('nn.SpatialDropout(0.4)', '7x2x3', FORWARD_ONLY)
layers.check('nn.VolumetricDropout(0.4, true)', '7x2x3x2', FORWARD_ONLY)
layers.check('nn.WhiteNoise(1, 2)', '3x5', { skip = { 'clearState' } })
layers.check('nn.WhiteNoise(1, 2)', '3', { evaluate = true, skip = { 'backward', 'clearState' } })

-- Its gradient is that of a loss which is not in its output.
layers.check('nn.L1Penalty(0.5)', '3x5', { skip = { 'differences' } })
layers.check('nn.L1Penalty(0.5, true, false)', '3x5', { skip = { 'differences' } })

check.own('L1Penalty keeps its loss, and never empties its input', function()
  local module, input = nn.L1Penalty(0.5), torch.Tensor({ 1, -3 })
  module:forward(input)
  module:clearState()
  check.equal({ module.loss, input }, { 2, { 1, -3 } })
end)

check.test('bad arguments are refused', function()
  check.fails('illegal percentage', nn.Dropout, 1)
  check.fails('Input must be 4D', nn.Module.forward, nn.SpatialDropout(), torch.zeros(2, 2))
end)

check.own('in place, an expanded gradient is left alone', function()
  local module, input, one = nn.Dropout(0.5, false, true), torch.ones(40), torch.ones(1)
  module:forward(input)
  check.equal({ module:backward(input, one:expand(40)), one }, { module.noise, { 1 } })
end)
