require('nn')
local check = require('check')
local layers = require('layers')

for constructor, input in pairs({
  ['nn.BatchNormalization(75)'] = '5x75',
  ['nn.BatchNormalization(3, 0.1, 0.5, false)'] = '70x3',
  ['nn.SpatialBatchNormalization(3)'] = '4x3x5x7',
  ['nn.SpatialBatchNormalization(11)'] = '6x11x1x1',
  ['nn.VolumetricBatchNormalization(2)'] = '3x2x1x3x1',
}) do
  layers.check(constructor, input)
  layers.check(constructor, input, { evaluate = true })
  check.test(constructor .. ' keeps running statistics', function()
    local module = loadstring('return ' .. constructor)()
    module:forward(layers.input(input))
    module:forward(layers.input(input, { 2, 5 }))
    check.recorded({ module.running_mean, module.running_var, module.save_mean, module.save_std })
    check.recorded({ module.__version, layers.fields(module:clearState()) })
  end)
end
layers.check('nn.SpatialBatchNormalization(3)', '3x2x5', { evaluate = true })
layers.check('nn.BatchNormalization(3)', '1x3')

check.own('one image is normalised by its own statistics', function()
  local module = nn.SpatialBatchNormalization(1, 0, nil, false)
  check.close(module:forward(torch.Tensor({ { { { 1, 3 } } } })):view(2), { -1, 1 })
end)

check.test('a constant feature with no epsilon gives 0', function()
  local module = nn.BatchNormalization(1, 0, nil, false)
  check.equal(module:forward(torch.Tensor({ { 3 }, { 3 } })), { { 0 }, { 0 } })
end)

check.own('floats keep their accuracy far from 0, and after an outlier', function()
  torch.manualSeed(1)
  for _, sizes in ipairs({ { 8, 3, 90, 91 }, { 20000, 11, 1, 1 } }) do
    local input = torch.FloatTensor(unpack(sizes)):uniform(999, 1001)
    input[1][2][1][1] = 1100
    local module = nn.SpatialBatchNormalization(sizes[2], 0, nil, false):float()
    local output = module:forward(input):clone()
    for c = 1, sizes[2] do
      local values = input:select(2, c):double()
      local deviation = (values - values:mean()):pow(2):mean() ^ 0.5
      check.close(module.save_mean[c], values:mean(), 1e-7)
      check.close(module.save_std[c] * deviation, 1, 2e-6)
    end
    assert(module:forward(input):equal(output))
  end
end)

check.test('a version 1 file with running_std is converted', function()
  local module = nn.SpatialBatchNormalization(2, 0.5)
  local class = torch.getmetatable('nn.SpatialBatchNormalization')
  module.running_var, module.running_std = nil, torch.Tensor({ 0.5, 0.25 })
  class.__version = 1
  local saved = torch.serialize(module)
  class.__version = 2
  local loaded = torch.deserialize(saved)
  check.equal({ loaded.running_var, loaded.running_std }, { { 3.5, 15.5 } })
end)

check.test('bad shapes are refused', function()
  local module, input = nn.SpatialBatchNormalization(2), torch.zeros(2, 2, 3, 3)
  check.fails('only mini-batch supported (4D tensor), got 3D', module.forward, module, input[1])
  check.fails('got 3-feature tensor, expected 2', module.forward, module, input:transpose(2, 3))
  check.fails('must call :updateOutput() first', module.backward, module, input, input)
end)

check.own('a parameter of the wrong size is refused', function()
  local module = nn.BatchNormalization(3)
  module.bias:resize(2)
  check.fails('bias should be a vector of 3 elements', module.forward, module, torch.zeros(2, 3))
end)
