require('nn')
local check = require('check')
local layers = require('layers')

for _, class in ipairs({ 'CAddTable', 'CMulTable', 'CMaxTable', 'CMinTable' }) do
  for _, input in ipairs({ { '3' }, { '2x3', '2x3' }, { '4', '4', '4' } }) do
    layers.check(('nn.%s()'):format(class), input)
  end
end
layers.check('nn.CAddTable(true)', { '2x3', '2x3' })
layers.check('nn.CMulTable()', { '2x3', '6' })
layers.check('nn.CSubTable()', { '2x3', '6' })
layers.check('nn.CDivTable()', { '2x3', '2x3' }, { range = { 1, 2 } })
layers.check('nn.CAddTensorTable()', { '3', { '3', '3' } })
layers.check('nn.JoinTable(1)', { '2x3', '1x3', '2x3' })
layers.check('nn.JoinTable(1, 1)', { '2x3', '2x1' })
layers.check('nn.JoinTable(-1)', { '2', '3' })
layers.check('nn.SplitTable(1, 2)', '2x3x2')
layers.check('nn.SplitTable(-1)', '2x3')
layers.check('nn.SelectTable(1)', { '2', { '3', { '1' } } })
layers.check('nn.SelectTable(-1)', { '2', { '3', { '1' } } })
layers.check('nn.NarrowTable(2, 2)', { '1', '2', { '3' }, { '2' } })
layers.check('nn.FlattenTable()', { '1', { '2', { '3' } }, '2' })
layers.check('nn.ZipTable()', { { '1', '2' }, { '3', '1' }, { '2', '2' } })
layers.check('nn.ZipTableOneToMany()', { '2', { '3', '1' } })
layers.check('nn.MixtureTable()', { '2', { '3', '3' } })
layers.check('nn.MixtureTable()', { '4x2', { '4x3x2', '4x3x2' } })
layers.check('nn.MixtureTable()', { '4x2', '4x2x3' })
layers.check('nn.MixtureTable(3)', { '4x2', '4x3x2' })

local function filled(container, ...)
  for _, module in ipairs({ ... }) do
    container = ('%s:add(%s)'):format(container, module)
  end
  return container
end

local DEEP = filled('nn.Sequential()', 'nn.Linear(3, 2)', 'nn.Tanh()')
layers.check(filled('nn.Sequential()', DEEP, 'nn.Linear(2, 1)'), '4x3')
layers.check(filled('nn.ConcatTable()', DEEP, 'nn.Identity()', DEEP), '4x3')
layers.check(filled('nn.ConcatTable()', 'nn.SelectTable(2)', 'nn.Identity()'), { '2', { '3' } })
layers.check(filled('nn.ParallelTable()', DEEP, 'nn.Identity()'), { '3', { '2' } })
layers.check(filled('nn.Concat(2)', DEEP, 'nn.Linear(3, 4)'), '2x3')
layers.check(filled('nn.Concat(1)', 'nn.CAddTable()', 'nn.CMulTable()'), { '3', '3' })
layers.check(filled('nn.DepthConcat(1)', 'nn.Identity()', 'nn.Linear(5, 2)'), '2x5')
layers.check(filled('nn.Parallel(2, 1)', DEEP, 'nn.Linear(3, 4)'), '3x2')
layers.check(('nn.MapTable(%s)'):format(DEEP), { '3', '2x3' }, { skip = { 'differences' } })
layers.check('nn.Decorator(nn.Linear(3, 2))', '3')
layers.check('nn.Bottle(nn.Linear(3, 2))', '2x4x3')
layers.check('nn.Bottle(nn.Linear(3, 2))', '4x3')
layers.check('nn.Bottle(nn.Sum(2), 2, 1)', '2x4x3')
layers.check('nn.GPU(nn.Linear(3, 2), 1)', '3')
layers.check('nn.NaN(nn.Linear(3, 2), 7)', '3')
layers.check('nn.Profile(nn.Linear(3, 2))', '3', { own = true })
layers.check('nn.DontCast(nn.Linear(3, 2), true, true)', '4x3', { skip = { 'float' } })

check.test('DontCast keeps the type of its module', function()
  local layer = nn.DontCast(nn.Linear(3, 2):float(), true, true):double()
  local x = torch.ones(3)
  check.equal(layer:forward(x), layer:get(1):forward(x:float()):double())
  check.equal(torch.type(layer:backward(x, torch.ones(2))), 'torch.DoubleTensor')
end)

check.test('DontCast finds the type of a module that outputs a table', function()
  local layer = nn.DontCast(nn.ParallelTable():add(nn.Linear(3, 2)):float(), true)
  check.equal(layer.moduleType, 'torch.FloatTensor')
  check.equal(torch.type(layer:forward({ torch.ones(3) })[1]), 'torch.DoubleTensor')
end)

check.test('gradients follow a table that shrinks', function()
  local both = nn.ConcatTable():add(nn.CAddTable()):add(nn.CMulTable())
  for _, layer in ipairs({ nn.JoinTable(1), nn.SelectTable(1), nn.MapTable(nn.Tanh()), both }) do
    for count = 3, 1, -1 do
      local input = { unpack({ torch.ones(2), torch.ones(2), torch.ones(2) }, 1, count) }
      check.equal(#layer:backward(input, layer:forward(input)), count)
    end
  end
end)

check.test('branches may share one gradient buffer', function()
  local first, second = nn.MulConstant(2), nn.MulConstant(3)
  second.gradInput = first.gradInput
  local layer, x = nn.ConcatTable():add(first):add(second), torch.ones(1)
  layer:forward(x)
  check.equal(layer:backward(x, { x, x }), { 5 })
end)

check.test('MapTable updates shared parameters once', function()
  local layer, input = nn.MapTable(nn.Add(1)), { torch.ones(1), torch.ones(1) }
  layer:get(1).bias:zero()
  layer:zeroGradParameters()
  layer:backward(input, layer:forward(input))
  layer:updateParameters(1)
  check.equal(layer:get(2).bias, { -2 })
end)

check.test('NaN says where one came from', function()
  local layer = nn.NaN(nn.Log(), 4)
  check.fails('NaN found in input of module', layer.forward, layer, torch.Tensor({ 0 / 0 }))
  check.fails('output of module :\nnn.NaN(4) @ nn.Log', layer.forward, layer, torch.Tensor({ -1 }))
end)

check.own('tensors that cannot be joined are listed', function()
  local layer = nn.JoinTable(1)
  local message = 'only along dimension 1, got {DoubleTensor 2x3, DoubleTensor 2x4}'
  check.fails(message, layer.forward, layer, { torch.ones(2, 3), torch.ones(2, 4) })
  check.fails(
    'expected a table of tensors, got DoubleTensor 2',
    layer.forward,
    layer,
    torch.ones(2)
  )
end)

check.test('a tensor of two slices serves as a pair', function()
  local stacked = check.sample(1, 2, 3, 4)
  local pair, labels = { stacked[1], stacked[2] }, torch.Tensor({ 1, -1, 1 })
  for _, layer in ipairs({ nn.DotProduct(), nn.CosineDistance(), nn.PairwiseDistance(2) }) do
    local twin = layer:clone()
    check.equal(layer:forward(stacked), twin:forward(pair))
    check.equal(layer:backward(stacked, labels), twin:backward(pair, labels))
  end
  check.equal(nn.CSubTable():forward(stacked), pair[1] - pair[2])
  check.equal(nn.CDivTable():forward(stacked), torch.cdiv(pair[1], pair[2]))
  local criterion = nn.CosineEmbeddingCriterion()
  check.equal(criterion:forward(stacked, labels), criterion:forward(pair, labels))
end)
