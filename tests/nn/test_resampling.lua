require('nn')
local check = require('check')
local layers = require('layers')

for _, case in ipairs({
  { 'nn.SpatialZeroPadding(2)', '2x3x4' },
  { 'nn.SpatialZeroPadding(-1, 2, 3, -2)', '2x2x5x4' },
  { 'nn.SpatialReflectionPadding(1, 3)', '2x3x4' },
  { 'nn.SpatialReflectionPadding(-2, 3, 2, -1)', '2x2x3x4' },
  { 'nn.SpatialReplicationPadding(5, 1, 0, 2)', '2x3x1' },
  { 'nn.SpatialReplicationPadding(-1, 2, 1, -2)', '2x2x4x3' },
  { 'nn.VolumetricReplicationPadding(1)', '2x2x3x2' },
  { 'nn.VolumetricReplicationPadding(1, -1, 2, 0, -1, 3)', '2x2x3x2x4' },
  { 'nn.SpatialUpSamplingBilinear(3)', '2x2x3x4' },
  { 'nn.SpatialUpSamplingBilinear({ oheight = 1, owidth = 7 })', '2x3x4' },
  { 'nn.SpatialUpSamplingBilinear({ oheight = 5, owidth = 3 })', '1x2x1x8' },
  { 'nn.SpatialUpSamplingNearest(3)', '2x2x3x4' },
  { 'nn.SpatialUpSamplingNearest(2)', '2x3x4' },
  { 'nn.UpSampling(2)', '2x2x3x4' },
  { 'nn.UpSampling(2)', '2x2x3x2x4' },
  { "nn.UpSampling(2, 'bilinear')", '2x2x3x4' },
  { "nn.UpSampling({ odepth = 4, oheight = 5, owidth = 3 }, 'linear')", '2x2x3x2x4' },
}) do
  -- Torch7 leaves these two uninitialised.
  layers.check(case[1], case[2], { ignore = { 'inputSize', 'outputSize' } })
end

-- Torch7 takes only contiguous tensors here, and no scale of 1.
layers.check('nn.PixelShuffle(2)', '8x2x3', { skip = { 'strided' } })
layers.check('nn.PixelShuffle(3)', '2x9x3x2', { skip = { 'strided' } })
layers.check('nn.PixelShuffle(2)', '2x8x1x3', { own = true })
layers.check('nn.SpatialUpSamplingNearest(1)', '2x3x4', { own = true })

check.test('zero padding works in any type', function()
  local bytes = torch.ByteTensor({ { { 1, 255 } } })
  local layer = nn.SpatialZeroPadding(1, 0, 0, 0)
  check.equal(layer:forward(bytes), torch.Tensor({ { { 0, 1, 255 } } }))
  check.equal(
    layer:type('torch.ByteTensor'):forward(bytes),
    torch.ByteTensor({ { { 0, 1, 255 } } })
  )
end)

check.test('NaN reaches only the pixels that are made from it', function()
  local input = torch.ones(1, 3, 5)
  input[1][1][1] = 0 / 0
  check.recorded(nn.SpatialReflectionPadding(2):forward(input))
  check.recorded(nn.SpatialUpSamplingNearest(2):forward(input))
  check.recorded(nn.SpatialUpSamplingBilinear(2):forward(input))
end)

check.own('resampling refuses bad input', function()
  local image = torch.ones(2, 4, 4)
  for _, case in ipairs({
    { 'cannot reflect 4 elements', nn.SpatialReflectionPadding(4), image },
    { 'input is too small', nn.SpatialZeroPadding(-2), image },
    { 'the padding must be from', nn.SpatialReplicationPadding(2 ^ 62), image },
    { '4D or 5D input tensor expected', nn.VolumetricReplicationPadding(1), image },
    { 'sizes must be from 1', nn.SpatialUpSamplingBilinear({ oheight = 0, owidth = 2 }), image },
    { 'sizes must be from 1', nn.SpatialUpSamplingNearest(2 ^ 30), image },
    { 'a 4D or 5D tensor', nn.UpSampling(2), image },
    { 'that 2 x 2 divides', nn.PixelShuffle(2), image },
  }) do
    check.fails(case[1], case[2].forward, case[2], case[3])
  end
  for _, layer in ipairs({
    nn.SpatialZeroPadding(1),
    nn.SpatialUpSamplingNearest(2),
    nn.SpatialUpSamplingBilinear(2),
  }) do
    check.fails('gradOutput of size', layer.backward, layer, image, image)
  end
  check.fails('must be integer', nn.SpatialUpSamplingNearest, 1.5)
  check.fails('requires a scale_factor', nn.UpSampling, { oheight = 2, owidth = 2 })
end)
