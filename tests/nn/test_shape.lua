require('nn')
local check = require('check')
local layers = require('layers')

layers.check('nn.View(2, 3)', '6')
layers.check('nn.View(6)', '1x2x3')
layers.check('nn.View(4)', '2x3x4')
layers.check('nn.View(-1, 2)', '2x3x4')
layers.check('nn.View(-1):setNumInputDims(2)', '1x2x3')
layers.check('nn.View(torch.LongStorage({ 2 })):setNumInputDims(1)', '3x4')
layers.check('nn.View(3, 2)', '2x2x3')
for _, case in ipairs({
  { '2, 3', '6' },
  { '6', '1x6' },
  { '6', '4x2x3' },
  { '6, false', '1x6' },
  { '-1, true', '2x3x2' },
}) do
  layers.check(('nn.Reshape(%s)'):format(case[1]), case[2], { ignore = { 'batchsize' } })
end
layers.check('nn.Collapse(2)', '2x3')
layers.check('nn.Collapse(2)', '4x2x3')
layers.check('nn.Contiguous()', '2x3')
layers.check('nn.Squeeze()', '1x3x1')
layers.check('nn.Squeeze(nil, 2)', '1x3x1')
layers.check('nn.Squeeze(1, 2)', '2x1x1')
layers.check('nn.Unsqueeze(3)', '2x3')
layers.check('nn.Unsqueeze(1, 1)', '2x3')
layers.check('nn.Transpose({ 1, 2 }, { 2, 3 })', '2x3x4')
layers.check('nn.Transpose({ 1, 2 }):setNumInputDims(2)', '2x3x4')
for _, arguments in ipairs({ '1, 2', '2, 2, 3', '-1, 2, -2', '2, -1, 2' }) do
  layers.check(('nn.Narrow(%s)'):format(arguments), '3x5')
end
layers.check('nn.Select(1, 2)', '3x4')
layers.check('nn.Select(-1, -1)', '2x3x4')
layers.check('nn.Replicate(3)', '2')
layers.check('nn.Replicate(3, 2, 1)', '4x2')
for _, arguments in ipairs({ '1, 2', '1, -2, 1, 7', '2, 2, 2, 0, 2', '2, -1, 2, 1, 4' }) do
  layers.check(('nn.Padding(%s)'):format(arguments), '2x3')
end
layers.check('nn.Index(2)', { '2x3', torch.LongTensor({ 3, 1, 3 }) })
layers.check('nn.MaskedSelect()', { '2x2', torch.ByteTensor({ { 1, 0 }, { 1, 1 } }) })
layers.check("nn.Convert('chw', 'f')", '2x3x2x2')
layers.check("nn.Convert('chw', 'hwc')", '3x2x4')
layers.check("nn.Convert('bchw', 'chwb')", '2x3x2x4')
layers.check("nn.Convert('hwbc', 'bf')", '2x3x4x2')
layers.check("nn.Convert('bf', 'b')", '3x1')
layers.check("nn.Convert('b', 'bf')", '3')

check.test('Convert changes the type', function()
  check.equal(nn.Convert():forward(torch.IntTensor({ 1, 2 })), torch.Tensor({ 1, 2 }))
end)

check.test('a view shares memory, and Narrow does not', function()
  local x = torch.zeros(2, 3)
  local view, part = nn.View(6):forward(x), nn.Narrow(1, 1):forward(x)
  x:fill(1)
  check.equal({ view:sum(), part:sum() }, { 6, 0 })
end)

check.own('bad input is named', function()
  local function fails(text, layer)
    check.fails(text, layer.forward, layer, torch.ones(2, 3))
  end
  fails('input view (2x3) and desired view (5) do not match', nn.View(5))
  fails('expected slices 3 to 4 along dimension 2, got DoubleTensor 2x3', nn.Narrow(2, 3, 2))
  fails('expected a slice -3 along dimension 1', nn.Select(1, -3))
  fails('Unrecognized conversion of shape bf to bchw', nn.Convert('f', 'chw'))
end)

check.own('NaN is no dimension and no position', function()
  local x, net = torch.ones(2, 3), nn.Sequential():add(nn.Tanh())
  local replicate, split = nn.Replicate(2, 0 / 0), nn.SplitTable(0 / 0)
  check.fails('invalid dimension: nan', replicate.forward, replicate, x)
  check.fails('a dimension nan', split.forward, split, x)
  check.fails('got nan of 1', net.insert, net, nn.Tanh(), 0 / 0)
  check.fails('got nan of 1', net.remove, net, 0 / 0)
end)
