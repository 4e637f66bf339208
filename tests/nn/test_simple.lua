require('nn')
local check = require('check')
local layers = require('layers')

layers.check('nn.Identity()', { '2x3', { '2' } })
for _, input in ipairs({ '3', '2x3' }) do
  layers.check('nn.Add(3)', input)
  layers.check('nn.CAdd(3)', input)
  layers.check('nn.CMul(3)', input)
  layers.check('nn.LayerNormalization(3, 0.5)', input)
  for _, p in ipairs({ '1', '1.5', '2', '3', 'math.huge' }) do
    layers.check(('nn.Normalize(%s)'):format(p), input)
  end
end
layers.check('nn.Add(3, true)', '2x4')
layers.check('nn.Add(6)', '2x2x3')
layers.check('nn.CAdd(1, 3, 1)', '2x3x4')
layers.check('nn.CMul(torch.LongStorage({ 2, 1 }))', '2x3')
layers.check('nn.CMul(2, 3)', '4x2x3')
layers.check('nn.Mul()', '2x3')
layers.check('nn.AddConstant(2)', '2x3')
layers.check('nn.AddConstant(2, true)', '2x3')
layers.check('nn.AddConstant(torch.range(1, 3))', '2x3')
layers.check('nn.MulConstant(-2)', '2x3')
layers.check('nn.MulConstant(-2, true)', '2x3', { skip = { 'accumulate' } })
layers.check('nn.Constant(5)', '2x3')
layers.check('nn.Constant(torch.range(1, 2), 1)', '4x3')
layers.check('nn.Copy(nil, nil, true)', '2x3')
layers.check('nn.Copy()', '2x3', { ignore = { 'updateOutput', 'updateGradInput' } })
layers.check('nn.GradientReversal(2)', '2x3', { skip = { 'differences' } })
layers.check('nn.ZeroGrad()', '2x3', { skip = { 'differences' } })
layers.check('nn.OneHot(4)', torch.LongTensor({ { 1, 4 }, { 2, 2 } }))

for _, class in ipairs({ 'Sum', 'Mean', 'Max', 'Min' }) do
  layers.check(('nn.%s()'):format(class), '3')
  layers.check(('nn.%s(-1)'):format(class), '2x3x4')
  layers.check(('nn.%s(1, 2)'):format(class), '2x3x4')
end
layers.check('nn.Sum(2, nil, true, false)', '2x3x4')

for _, input in ipairs({ '3', '4x3' }) do
  layers.check('nn.Cosine(3, 2)', input)
  layers.check('nn.Euclidean(3, 2)', input)
  layers.check('nn.WeightedEuclidean(3, 2)', input)
  layers.check('nn.DotProduct()', { input, input })
  layers.check('nn.CosineDistance()', { input, input })
  for p = 1, 3 do
    layers.check(('nn.PairwiseDistance(%d)'):format(p), { input, input }, { tolerance = 1e-5 })
  end
end
layers.check('nn.Kmeans(3, 2)', '7x2', { skip = { 'differences' } })

check.test('Kmeans draws its first centroids from the samples', function()
  local layer, samples = nn.Kmeans(3, 2), check.sample(1, 50, 2)
  torch.manualSeed(1)
  layer:initRandom(samples)
  check.recorded(layer.weight)
  layer:initKmeansPlus(samples, 0.8)
  check.recorded(layer.weight)
  layer:forward(samples)
  check.recorded(layer.loss)
end)

check.test('layers that work in place restore their input', function()
  for _, layer in ipairs({ nn.AddConstant(2, true), nn.MulConstant(3, true) }) do
    local x = torch.Tensor({ 1 })
    layer:forward(x)
    check.equal(x, { 3 })
    layer:backward(x, torch.ones(1))
    check.equal(x, { 1 })
  end
end)

check.test('Copy converts in both directions', function()
  local layer, x = nn.Copy('torch.FloatTensor', 'torch.DoubleTensor', nil, true), torch.ones(2)
  check.equal(layer:float():forward(x:float()), x)
  check.equal(layer:backward(x:float(), x), x:float())
end)

check.test('OneHot takes a number', function()
  check.equal(nn.OneHot(3):forward(2), { 0, 1, 0 })
end)

check.own('bad input is named', function()
  local function fails(text, layer, input)
    check.fails(text, layer.forward, layer, input)
  end
  fails('index 4 is not in 1 to 3', nn.OneHot(3), torch.Tensor({ 1, 4 }))
  fails('expected an input of size 2x3, or a batch of them', nn.CMul(2, 3), torch.ones(4, 5))
  fails('an input that has a dimension 3, got DoubleTensor 4x5', nn.Sum(3), torch.ones(4, 5))
  fails('two tensors of the same size', nn.DotProduct(), { torch.ones(2), torch.ones(3) })
end)
