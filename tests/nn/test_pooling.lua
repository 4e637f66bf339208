require('nn')
local check = require('check')
local layers = require('layers')

local NAN, INF = 0 / 0, math.huge

for _, case in ipairs({
  { 'nn.SpatialMaxPooling(2, 2)', '2x3x9x37' },
  { 'nn.SpatialMaxPooling(2, 2)', '2x3x4x6' },
  { 'nn.SpatialMaxPooling(3, 3, 2, 2, 1, 1)', '3x8x41' },
  { 'nn.SpatialMaxPooling(3, 2, 2, 3, 1):ceil()', '2x2x7x10' },
  { 'nn.SpatialMaxPooling(3, 3, 2, 2):ceil()', '2x2x2' },
  { 'nn.SpatialDilatedMaxPooling(2, 3)', '2x7x6' },
  { 'nn.SpatialDilatedMaxPooling(3, 2, 1, 2, 1, 1, 2, 3):ceil()', '2x2x9x23' },
  { 'nn.VolumetricMaxPooling(2, 3, 4)', '2x5x9x7' },
  { 'nn.VolumetricMaxPooling(3, 2, 4, 2, 1, 3, 1, 0, 2):ceil()', '2x2x6x8x11' },
  { 'nn.VolumetricDilatedMaxPooling(2, 3, 2, 1, 2, 3, 1, 1, 0, 2, 1, 3)', '2x2x6x8x7' },
  { 'nn.TemporalMaxPooling(3)', '10x5' },
  { 'nn.TemporalMaxPooling(4, 1)', '2x7x19' },
  { 'nn.SpatialAveragePooling(2, 3)', '2x5x4' },
  { 'nn.SpatialAveragePooling(3, 3, 2, 2, 1, 1):ceil()', '2x3x6x8' },
  { 'nn.SpatialAveragePooling(3, 4, 2, 3, 1, 2):ceil():setCountExcludePad()', '2x3x6x8' },
  { 'nn.VolumetricAveragePooling(2, 3, 4)', '2x5x9x7' },
  { 'nn.VolumetricAveragePooling(3, 2, 2, 1, 2, 1)', '2x2x4x3x5' },
  { 'nn.SpatialAdaptiveMaxPooling(3, 4)', '2x3x9x7' },
  { 'nn.SpatialAdaptiveMaxPooling(5, 1)', '2x4x3' },
  { 'nn.SpatialAdaptiveAveragePooling(3, 4)', '2x3x9x7' },
  { 'nn.SpatialAdaptiveAveragePooling(5, 1)', '2x4x3' },
  { 'nn.SpatialFractionalMaxPooling(2, 3, 5, 4)', '2x3x11x13' },
  { 'nn.SpatialFractionalMaxPooling(3, 2, 0.4, 0.6)', '3x12x17' },
  { 'nn.VolumetricFractionalMaxPooling(2, 3, 2, 3, 4, 5)', '2x2x13x11x9' },
  { 'nn.VolumetricFractionalMaxPooling(3, 2, 2, 0.3, 0.5, 0.6)', '2x9x10x14' },
  { 'nn.SpatialSubSampling(3, 2, 3)', '3x5x4' },
  { 'nn.SpatialSubSampling(3, 3, 2, 2, 3)', '2x3x9x8' },
  { 'nn.TemporalSubSampling(4, 3, 2)', '10x4' },
  { 'nn.TemporalDynamicKMaxPooling(2)', '7x3' },
  { 'nn.TemporalDynamicKMaxPooling(1, 0.4)', '2x9x3' },
}) do
  layers.check(case[1], case[2])
end

layers.check('nn.TemporalSubSampling(4, 3, 2)', '2x10x4', { own = true })

-- Torch7 cannot print this layer with a boolean batch_mode, so the standard test cannot record it.
for _, case in ipairs({ { '(3, 2, 2, false)', '8' }, { '(2, 1, 3, true)', '2x5x3x2' } }) do
  local constructor = 'nn.FeatureLPPooling' .. case[1]
  layers.check(constructor, case[2], { own = true, range = { 0.1, 1 } })
  check.test('the values of ' .. constructor, function()
    local layer, input = loadstring('return ' .. constructor)(), layers.input(case[2], { 0.1, 1 })
    input:narrow(layer.batch_mode and 2 or 1, 1, 3):zero()
    check.recorded(layer:forward(input))
    check.recorded(layer:backward(input, check.sample(2, layer.output:size())))
  end)
end

for _, case in ipairs({
  { 'Spatial', { 2, 3 }, '2x3x7x9' },
  { 'Spatial', { 2, 2, 2, 2, 1, 1 }, '3x5x5' },
  { 'Volumetric', { 2, 3, 2, 2, 3, 2, 1, 1, 0 }, '2x2x5x4x8' },
}) do
  layers.check(function()
    local pooling = nn[case[1] .. 'MaxPooling'](unpack(case[2])):ceil()
    return nn.Sequential():add(pooling):add(nn[case[1] .. 'MaxUnpooling'](pooling))
  end, case[3], { name = case[1] .. 'MaxUnpooling on ' .. case[3] })
end

check.test('indices are stored as Torch7 stores them', function()
  for _, case in ipairs({
    { nn.SpatialDilatedMaxPooling(3, 2, 2, 1, 1, 1, 2, 2), '2x2x7x29' },
    { nn.TemporalMaxPooling(3, 2), '2x9x11' },
    { nn.SpatialAdaptiveMaxPooling(3, 2), '2x2x5x7' },
    { nn.VolumetricDilatedMaxPooling(2, 3, 2, 2, 1, 2, 1, 1, 1, 1, 2, 1), '2x5x6x7' },
    { nn.VolumetricFractionalMaxPooling(2, 2, 3, 2, 3, 2), '2x7x6x5' },
    { nn.TemporalDynamicKMaxPooling(3), '6x2' },
  }) do
    local layer = case[1]
    torch.manualSeed(1)
    layer:forward(layers.input(case[2]))
    -- Torch7 leaves the upper bytes of a packed index uninitialised.
    check.recorded(torch.remainder(layer.indices, 2 ^ 24))
  end
end)

check.test('max pooling passes over NaN, and takes the first of equals', function()
  local row = { 1, 1, NAN, 2, 3, NAN, -INF, -INF, NAN, NAN, INF, INF }
  for _, name in ipairs({ 'torch.FloatTensor', 'torch.DoubleTensor' }) do
    local input = torch.Tensor({ { row, row } }):repeatTensor(1, 1, 3):type(name)
    for _, layer in ipairs({
      nn.SpatialMaxPooling(2, 2),
      nn.TemporalMaxPooling(2),
    }) do
      layer:type(name)
      check.recorded(layer:forward(input):clone():clamp(-9, 9))
      check.recorded(layer.indices)
      check.recorded(layer:backward(input, layer.output:clone():fill(1)))
    end
  end
end)

-- The plain definition. Returns the maxima and their places.
local function max_pool(plane, m, rows, columns)
  local values, places = plane.new(rows, columns), torch.LongTensor(rows, columns):zero()
  local cells = plane:totable()
  for i = 0, rows - 1 do
    for j = 0, columns - 1 do
      local best, place = -INF, 0
      for k = 0, m.kH * m.kW - 1 do
        local y = i * m.dH - m.padH + math.floor(k / m.kW) * m.dilationH
        local x = j * m.dW - m.padW + k % m.kW * m.dilationW
        local value = cells[y + 1] and cells[y + 1][x + 1]
        if value and value > best then
          best, place = value, y * plane:size(2) + x + 1
        end
      end
      values[i + 1][j + 1], places[i + 1][j + 1] = best, place
    end
  end
  return values, places
end

check.own('every vector path of max pooling agrees with the definition', function()
  torch.manualSeed(5)
  for trial = 1, 240 do
    local k, d = torch.random(4), torch.random(3)
    local layer = trial % 3 == 0
        and nn.SpatialDilatedMaxPooling(k, torch.random(3), d, 1, torch.random(0, k / 2), 0, 2, 1)
      or trial % 3 == 1 and nn.SpatialDilatedMaxPooling(3, 3, 2, 2, k % 2, d % 2)
      or nn.SpatialDilatedMaxPooling(2, 2, 2, 2, k % 2, d % 2)
    local input =
      torch.randn(2, torch.random(3, 6), torch.random(7, trial % 7 < 2 and 9 or 70)):mul(2):round()
    input:maskedFill(input:eq(3), NAN)
    layer.ceil_mode = trial % 5 < 2
    if trial % 2 == 0 then
      layer, input = layer:float(), input:float()
    end
    local output = layer:forward(input)
    local values, places = max_pool(input[2], layer, output:size(2), output:size(3))
    check.equal(layer.indices[2], places)
    check.equal(output[2]:maskedFill(places:eq(0), -INF), values)
  end
end)

check.own('volumetric windows may be longer than a byte counts', function()
  local layer, input = nn.VolumetricMaxPooling(1, 300, 1), torch.range(1, 300):view(1, 1, 1, 300)
  check.equal(layer:forward(input):sum(), 300)
  check.equal(layer:backward(input, torch.ones(1, 1, 1, 1)), input:eq(300):double())
end)

check.test('fixed fractional regions stay until the sizes change', function()
  torch.manualSeed(3)
  local layer = nn.SpatialFractionalMaxPooling(2, 2, 4, 3):fixPoolingRegions()
  for _, count in ipairs({ 2, 2, 3 }) do
    check.recorded(layer:forward(check.sample(1, count, 9, 11)))
  end
  check.recorded(layer:fixPoolingRegions(false):forward(check.sample(1, 3, 9, 11)))
end)

check.test('pooling layers of old models run', function()
  local input = check.sample(1, 2, 4, 6)
  for _, layer in ipairs({ nn.SpatialMaxPooling(2, 2), nn.SpatialAveragePooling(2, 2) }) do
    layer.padW, layer.padH, layer.ceil_mode = nil, nil, nil
    layer.count_include_pad, layer.divide = nil, nil
    layer.indices = layer.indices and torch.Tensor(2, 2, 2, 3)
    check.recorded({ layer:forward(input), layer:backward(input, layer.output), tostring(layer) })
  end
end)

check.own('pooling refuses bad geometry', function()
  local image = torch.ones(2, 4, 4)
  for _, case in ipairs({
    { 'Output size is too small', nn.SpatialMaxPooling(5, 5), image },
    { 'Output size is too small', nn.TemporalMaxPooling(5), image },
    { 'pad should be smaller than half', nn.SpatialAveragePooling(3, 3, 1, 1, 2, 2), image },
    { 'the stride must be from 1', nn.SpatialMaxPooling(2, 2, 0, 1), image },
    { 'the kernel size must be from 1', nn.SpatialMaxPooling(2 ^ 62, 2, 1, 1), image },
    { 'the dilation must be from 1', nn.SpatialDilatedMaxPooling(2, 2, 1, 1, 0, 0, -1), image },
    { 'sizes must be from 1', nn.SpatialAdaptiveAveragePooling(0, 2), image },
    { 'too large for an input', nn.SpatialFractionalMaxPooling(2, 2, 4, 4), image },
    {
      'expected a 4D or 5D tensor, got DoubleTensor 2x4x4',
      nn.VolumetricMaxPooling(1, 1, 1),
      image,
    },
    { '3D or 4D input tensor expected', nn.SpatialAveragePooling(1, 1), torch.Tensor() },
    { 'but was given a FloatTensor', nn.SpatialMaxPooling(2, 2), image:float() },
    { 'expects a tensor as its input', nn.SpatialMaxPooling(2, 2), { image } },
    { '3 features in dimension 1', nn.SpatialSubSampling(3, 2, 2), image },
    { 'at least 3 features', nn.FeatureLPPooling(3, 1, 2, false), image },
    { 'too small for desired k', nn.TemporalDynamicKMaxPooling(5), image },
    { 'has not run yet', nn.SpatialMaxUnpooling(nn.SpatialMaxPooling(2, 2)), image },
  }) do
    check.fails(case[1], case[2].forward, case[2], case[3])
  end
  check.fails('expected a number for kH, got nil', nn.SpatialMaxPooling, 2)
  check.fails('must be equal to its stride', nn.SpatialMaxUnpooling, nn.SpatialMaxPooling(3, 3, 2))
  check.fails('or else ratios', nn.SpatialFractionalMaxPooling, 2, 2, 3, 0.5)
end)

check.own('stored indices are checked', function()
  local input = check.sample(1, 2, 4, 4, 4)
  for _, layer in ipairs({
    nn.SpatialMaxPooling(2, 2),
    nn.VolumetricMaxPooling(2, 2, 2),
    nn.SpatialAdaptiveMaxPooling(2, 2),
    nn.SpatialFractionalMaxPooling(2, 2, 2, 2),
  }) do
    local gradOutput = layer:forward(input):clone()
    check.fails('gradOutput of size', layer.backward, layer, input, gradOutput:narrow(1, 1, 1))
    for _, index in ipairs({ 17, -300, 2 ^ 40 + 9 }) do
      layer.indices:fill(index)
      check.fails('invalid max index', layer.backward, layer, input, gradOutput)
    end
    check.fails('forward pass', layer.backward, layer:clearState(), input, gradOutput)
  end
  local temporal = nn.TemporalMaxPooling(2)
  temporal:forward(input[1])
  temporal.indices:fill(2)
  check.fails('invalid max index', temporal.backward, temporal, input[1], temporal.output)
  local pooling = nn.SpatialMaxPooling(2, 2)
  local unpooling, pooled = nn.SpatialMaxUnpooling(pooling), pooling:forward(input)
  check.fails('stored indices of size', unpooling.forward, unpooling, input)
  pooling.iwidth = 2
  check.fails('invalid max index', unpooling.forward, unpooling, pooled)
end)

check.test('max pooling at stride 1 gives a plane the same among others as alone', function()
  local input = check.sample(1, 4, 6, 7):mul(3):floor()
  input[{ 2, 3, 3 }], input[{ 3, { 1, 2 } }] = 0 / 0, -math.huge
  local together, alone =
    nn.SpatialMaxPooling(3, 3, 1, 1, 1, 1), nn.SpatialMaxPooling(3, 3, 1, 1, 1, 1)
  together:forward(input)
  for plane = 1, 4 do
    check.equal(together.output:narrow(1, plane, 1), alone:forward(input:narrow(1, plane, 1)))
    check.equal(together.indices:narrow(1, plane, 1), alone.indices)
  end
end)
