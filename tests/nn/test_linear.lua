require('nn')
local check = require('check')
local layers = require('layers')

for _, input in ipairs({ '3', '4x3', '70x3' }) do
  layers.check('nn.Linear(3, 5)', input)
end
layers.check('nn.Linear(40, 300)', '40')
layers.check('nn.Linear(3, 2, false)', '3')
layers.check('nn.Linear(30, 20):noBias()', '4x30')
layers.check('nn.Bilinear(3, 4, 2)', { '5x3', '5x4' })
layers.check('nn.Bilinear(3, 4, 2, false)', { '1x3', '1x4' })
layers.check('nn.Maxout(3, 2, 4)', '5x3')
layers.check('nn.Maxout(3, 2, 4, nn.Tanh())', '3')
layers.check('nn.LinearWeightNorm(3, 2)', '4x3')
layers.check('nn.LinearWeightNorm(3, 2, false)', '3')
layers.check('nn.WeightNorm(nn.Linear(3, 2))', '4x3')
layers.check('nn.WeightNorm(nn.Bilinear(3, 4, 2), 2)', { '5x3', '5x4' }, { own = true })
layers.check('nn.PartialLinear(3, 4)', '2x3')
layers.check(function()
  local layer = nn.PartialLinear(3, 4)
  layer:setPartition(torch.LongTensor({ 4, 2 }))
  return layer
end, '2x3', { name = 'PartialLinear with a partition' })

layers.check('nn.MM()', { '2x3', '3x4' })
layers.check('nn.MM(true, true)', { '3x2', '4x3' })
layers.check('nn.MM(false, true)', { '2x2x3', '2x4x3' })
layers.check('nn.MM(true)', { '2x3x2', '2x3x4' })
layers.check('nn.MV()', { '2x3', '3' })
layers.check('nn.MV(true)', { '2x3x4', '2x3' })

check.test('Linear can do without a gradInput', function()
  local layer = nn.Linear(3, 2)
  layer.gradInput = nil
  layer:zeroGradParameters()
  check.equal(layer:backward(torch.ones(3), torch.Tensor({ 1, 2 })), nil)
  check.equal(layer.gradBias, { 1, 2 })
end)

check.own('Linear can take its own output', function()
  for _, size in ipairs({ 3, 40 }) do
    local layer = nn.Linear(size, size)
    local once = layer:forward(check.sample(1, size))
    local twice = layer.weight * once + layer.bias
    check.close(layer:forward(once), twice)
  end
end)

check.test('LinearWeightNorm converts to and from Linear', function()
  local linear, x = nn.Linear(3, 2), check.sample(1, 4, 3)
  local normalised = nn.LinearWeightNorm.fromLinear(linear)
  check.close(normalised:forward(x), linear:forward(x))
  check.close(normalised:toLinear().weight, linear.weight)
end)

check.own('a wrong size or type is named', function()
  local layer = nn.Linear(3, 2)
  local wanted = 'expected a vector of size 3 or a batch x 3 matrix, got DoubleTensor 2x4'
  check.fails(wanted, layer.forward, layer, torch.ones(2, 4))
  check.fails('got {number}', layer.forward, layer, { 1 })
  check.fails('Float', layer.forward, layer, torch.ones(3):float())
  check.fails('expected a gradOutput of size', layer.backward, layer, torch.ones(3), torch.ones(3))
  local product = nn.MM()
  check.fails('can be multiplied', product.forward, product, { torch.ones(2, 3), torch.ones(2, 3) })
end)

check.own('a large gradient starts as zeros, in memory that was used before', function()
  for _ = 1, 3 do
    for _, layer in ipairs({ nn.Linear(300, 301), nn.SpatialConvolution(100, 101, 3, 3) }) do
      assert(layer.gradWeight:isSameSizeAs(layer.weight) and layer.gradWeight:eq(0):all())
      assert(layer.gradWeight:add(1):eq(1):all())
    end
    collectgarbage()
  end
end)
