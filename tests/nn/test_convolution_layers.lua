require('nn')
local check = require('check')
local layers = require('layers')

for _, case in ipairs({
  { 'nn.SpatialConvolution(2, 3, 3, 2)', '2x5x6' },
  { 'nn.SpatialConvolution(3, 5, 3, 3, 1, 1, 1):noBias()', '2x3x7x9' },
  { 'nn.SpatialConvolution(3, 2, 2, 4, 3, 2, 2, 1)', '2x3x9x8' },
  { 'nn.SpatialConvolutionMM(3, 2, 2, 4, 3, 2, 2, 1)', '2x3x9x8' },
  { 'nn.SpatialConvolutionMM(1, 1, 1, 1):noBias()', '1x1x1' },
  { 'nn.SpatialDilatedConvolution(2, 3, 3, 2)', '2x5x6' },
  { 'nn.SpatialDilatedConvolution(2, 3, 3, 2, 2, 1, 2, 1, 2, 3):noBias()', '2x2x8x9' },
  { 'nn.SpatialFullConvolution(2, 3, 3, 2)', '2x3x4' },
  { 'nn.SpatialFullConvolution(3, 2, 4, 3, 2, 3, 1, nil, 1, 2)', '2x3x3x4' },
  { 'nn.SpatialFullConvolution(3, 2, 4, 3, 2, 3, 1, 1):noBias()', { '2x3x3x4', '2x2x9x9' } },
  { 'nn.VolumetricConvolution(2, 3, 2, 3, 4)', '2x3x5x4' },
  { 'nn.VolumetricConvolution(2, 3, 3, 2, 4, 2, 1, 3, 0, 1):noBias()', '2x2x5x8x4' },
  { 'nn.VolumetricDilatedConvolution(2, 2, 2, 3, 2, 1, 2, 3, 1, 2, 0, 2, 1, 3)', '2x2x5x8x6' },
  { 'nn.VolumetricFullConvolution(2, 3, 2, 3, 4)', '2x2x3x2' },
  { 'nn.VolumetricFullConvolution(2, 2, 3, 2, 4, 2, 3, 4, 1, 0, 2, 1, 2, 3)', '2x2x2x3x2' },
  { 'nn.TemporalConvolution(3, 4, 2)', '6x3' },
  { 'nn.TemporalConvolution(5, 2, 3, 2)', '2x10x5' },
  { 'nn.TemporalRowConvolution(4, 2, 1, true):noBias()', '4x7' },
  { 'nn.SpatialConvolutionLocal(2, 3, 5, 4, 2, 3)', '2x4x5' },
  { 'nn.SpatialConvolutionLocal(2, 3, 7, 6, 3, 2, 2, 3, 2, 1)', '2x2x6x7' },
  { 'nn.SpatialConvolutionMap(nn.tables.random(5, 4, 2), 3, 2, 2, 1)', '5x6x9' },
  { 'nn.SpatialFullConvolutionMap(nn.tables.random(4, 3, 2), 3, 2, 2, 3)', '4x3x4' },
}) do
  layers.check(case[1], case[2])
end

-- Torch7 fails the listed steps, which the next table covers.
for _, case in ipairs({
  {
    'nn.VolumetricFullConvolution(2, 2, 2, 2, 2, 2, 3, 2)',
    { '2x2x2x2', '5x4x7' },
    { 'clearState' },
  },
  { 'nn.TemporalRowConvolution(4, 3, 2)', '2x10x4', { 'accumulate', 'clone', 'float' } },
  { 'nn.SpatialDepthWiseConvolution(3, 2, 3, 3, 2, 2, 1)', '2x3x7x7', { 'strided' } },
  { 'nn.SpatialDepthWiseConvolution(2, 3, 2, 2)', '2x4x4', { 'strided' } },
}) do
  layers.check(case[1], case[2], { skip = case[3] })
end

-- Torch7 fails on these.
for _, case in ipairs({
  { 'nn.VolumetricFullConvolution(1, 2, 2, 2, 2, 2, 3, 2)', { '1x2x2x2', '5x4x7' } },
  { 'nn.TemporalRowConvolution(3, 3, 2)', '2x8x3' },
  { 'nn.SpatialDepthWiseConvolution(2, 3, 3, 2, 1, 2, 1, 0)', '2x2x5x8' },
  { 'nn.SpatialConvolutionMap(nn.tables.full(2, 3), 3, 2, 2, 2)', '2x2x7x8' },
  { 'nn.SpatialFullConvolutionMap(nn.tables.oneToOne(2), 3, 2, 2, 3)', '2x2x3x4' },
}) do
  layers.check(case[1], case[2], { own = true })
end

check.test('tables of connections', function()
  torch.manualSeed(1)
  check.recorded({ nn.tables.full(2, 3), nn.tables.oneToOne(3) })
  check.recorded({ nn.tables.random(5, 6, 2), nn.tables.random(6, 4, 3), torch.random() })
end)

check.test('reset takes a standard deviation', function()
  for _, layer in ipairs({
    nn.SpatialConvolution(2, 3, 2, 2),
    nn.TemporalSubSampling(3, 2),
    nn.SpatialConvolutionMap(nn.tables.oneToOne(2), 2, 2),
  }) do
    torch.manualSeed(2)
    layer:reset(0.3)
    check.recorded({ layer.weight, layer.bias })
  end
end)

local function run(layer, input, gradOutput)
  layer:zeroGradParameters()
  local output = layer:forward(input)
  return output, layer:backward(input, gradOutput or check.sample(7, output:size()))
end

check.own('a full table of connections gives the plain convolution', function()
  local input = check.sample(1, 3, 4, 21, 30)
  local plain = nn.SpatialConvolution(4, 5, 3, 4, 2, 1)
  local mapped = nn.SpatialConvolutionMap(nn.tables.full(4, 5), 3, 4, 2, 1)
  mapped:getParameters():copy((plain:getParameters()))
  check.close({ run(mapped, input) }, { run(plain, input) })
  check.close(select(2, mapped:getParameters()), select(2, plain:getParameters()))
end)

check.own('groups are separate convolutions', function()
  for _, case in ipairs({
    { nn.SpatialConvolution, { 3, 2, 2, 1, 1, 1 }, { 5, 6 } },
    { nn.SpatialDilatedConvolution, { 2, 2, 1, 1, 1, 1, 2, 2 }, { 5, 6 } },
    { nn.SpatialFullConvolution, { 3, 2, 2, 2, 1, 0, 1, 0 }, { 3, 4 } },
    { nn.VolumetricConvolution, { 2, 2, 2 }, { 3, 4, 3 } },
    { nn.VolumetricDilatedConvolution, { 2, 1, 2, 1, 1, 1, 0, 0, 0, 2, 1, 1 }, { 3, 4, 3 } },
    { nn.VolumetricFullConvolution, { 2, 2, 2, 2, 1, 1 }, { 2, 3, 2 } },
  }) do
    local class, geometry = case[1], case[2]
    local halves = { class(2, 3, unpack(geometry)), class(2, 3, unpack(geometry)) }
    local function both(field, dim)
      return torch.cat(halves[1][field], halves[2][field], dim)
    end
    local grouped = class(4, 6, unpack(geometry))
    grouped.groups, grouped.weight, grouped.bias = 2, both('weight', 1), both('bias', 1)
    grouped.gradWeight:resizeAs(grouped.weight)
    local input = check.sample(1, 2, 4, unpack(case[3]))
    local gradOutput = check.sample(2, grouped:forward(input):size())
    run(grouped, input, gradOutput)
    for i, half in ipairs(halves) do
      run(half, input:narrow(2, 2 * i - 1, 2), gradOutput:narrow(2, 3 * i - 2, 3))
    end
    for field, dim in pairs({ output = 2, gradInput = 2, gradWeight = 1, gradBias = 1 }) do
      check.close(grouped[field], both(field, dim))
    end
  end
end)

check.test('convolutions of old models run', function()
  torch.manualSeed(4)
  local layer = nn.SpatialConvolution(2, 3, 2, 2)
  layer.padW, layer.padH, layer.padding = nil, nil, 1
  layer.weight, layer.gradWeight = layer.weight:view(3, 8), layer.gradWeight:view(3, 8)
  check.recorded({ run(layer, check.sample(1, 2, 3, 3)) })
  check.recorded({ tostring(layer), layer.weight, layer.gradWeight })
end)

check.test('a convolution without gradInput still learns', function()
  torch.manualSeed(4)
  local layer, input = nn.SpatialConvolution(2, 3, 2, 2), check.sample(1, 2, 3, 3)
  layer.gradInput = nil
  check.equal(select(2, run(layer, input)), nil)
  layer:accUpdateGradParameters(input, layer.output, 0.1)
  check.recorded({ layer.gradWeight, layer.weight, layer.bias })
  check.equal(torch.isTensor(layer.finput) and torch.isTensor(layer.fgradInput), true)
end)

check.own('convolutions refuse bad input', function()
  local image = torch.ones(2, 4, 4)
  local function changed(layer, field, value)
    layer[field] = value
    return layer
  end
  local function mapped()
    return nn.SpatialConvolutionMap(nn.tables.full(2, 2), 2, 2)
  end
  for _, case in ipairs({
    { 'an input with 3 planes, got [2 x 4 x 4]', nn.SpatialConvolution(3, 1, 1, 1), image },
    { 'an input with 1 planes', nn.SpatialConvolution(1, 2, 1, 1), image },
    { 'an input with 3 features per frame', nn.TemporalConvolution(3, 1, 1), image },
    { 'Output size is too small', nn.SpatialConvolution(2, 1, 5, 5, 2, 2), image },
    { 'Output size is too small', nn.SpatialFullConvolution(2, 1, 1, 1, 1, 1, 2, 2), image },
    { '4D or 5D input tensor expected', nn.VolumetricConvolution(2, 1, 1, 1, 1), image },
    { 'the stride must be from 1', nn.SpatialConvolution(2, 1, 1, 1, 0, 1), image },
    { 'but was given a FloatTensor', nn.SpatialConvolution(2, 1, 1, 1), image:float() },
    { 'got torch.ByteTensor', nn.SpatialConvolution(2, 1, 1, 1), image:byte() },
    { 'does not hold kernels', changed(nn.SpatialConvolutionMM(2, 1, 1, 1), 'kW', 3), image },
    { 'into 2 groups', changed(nn.SpatialConvolution(1, 3, 1, 1), 'groups', 2), image },
    { 'a bias for each of 3', changed(nn.SpatialConvolution(2, 3, 1, 1), 'bias', image), image },
    { 'a template of the output', nn.SpatialFullConvolution(2, 1, 1, 1), { image } },
    { 'an input of size 2x5x5', nn.SpatialConvolutionLocal(2, 1, 5, 5, 1, 1), image },
    { 'is outside the 2 input', changed(mapped(), 'connTable', torch.ones(4, 2) * 3), image },
    { 'smaller than the kernel', mapped(), torch.ones(2, 1, 4) },
  }) do
    check.fails(case[1], case[2].forward, case[2], case[3])
  end
  for _, layer in ipairs({ nn.SpatialConvolution(2, 2, 2, 2), mapped() }) do
    check.fails('gradOutput of size [2 x 3 x 3]', layer.updateGradInput, layer, image, image)
    check.fails('gradOutput of size [2 x 3 x 3]', layer.accGradParameters, layer, image, image)
  end
  check.fails('must be positive, got 2x0x3x3', nn.SpatialConvolution, 0, 2, 3, 3)
  check.fails('smaller than the strides', nn.SpatialFullConvolution, 1, 1, 2, 2, 2, 2, 0, 0, 2)
  check.fails('cannot choose 3 of 2', nn.tables.random, 2, 4, 3)
end)
