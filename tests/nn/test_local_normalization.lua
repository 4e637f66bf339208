require('nn')
local check = require('check')
local layers = require('layers')

for _, case in ipairs({
  { 'nn.SpatialCrossMapLRN(3, 2)', '5x3x4' },
  { 'nn.SpatialCrossMapLRN(5, 0.7, 0.6, 2)', '2x3x17x19' },
  { 'nn.SpatialLPPooling(2, 2, 2, 3)', '2x7x5' },
  { 'nn.SpatialLPPooling(2, 4, 3, 2, 1, 2)', '2x2x5x5' },
  { 'nn.SpatialSubtractiveNormalization()', '1x4x5' },
  { 'nn.SpatialSubtractiveNormalization(2, torch.range(1, 15):view(3, 5))', '2x2x6x5' },
  { 'nn.SpatialSubtractiveNormalization(3, torch.range(1, 3))', '3x4x5' },
  { 'nn.SpatialDivisiveNormalization(2, torch.range(1, 15):view(3, 5), 0.7, 2)', '2x2x6x5' },
  { 'nn.SpatialDivisiveNormalization(3, torch.range(1, 3))', '3x4x5' },
  { 'nn.SpatialContrastiveNormalization(2, torch.range(1, 5))', '2x2x6x5' },
}) do
  layers.check(case[1], case[2])
end

-- Torch7 fails on an even size.
layers.check('nn.SpatialCrossMapLRN(4, 2)', '2x5x2x3', { own = true })

check.test('edge corrections follow the size of the input', function()
  local layer = nn.SpatialContrastiveNormalization(2, torch.ones(3, 3))
  for _, sizes in ipairs({ '2x4x5', '2x5x4', '3x2x5x4', '2x2x5x4', '2x5x4' }) do
    local input = layers.input(sizes)
    check.close(
      layer:forward(input),
      nn.SpatialContrastiveNormalization(2, torch.ones(3, 3)):forward(input)
    )
  end
end)

check.own('local normalisation refuses bad input', function()
  check.fails('ODD dimensions', nn.SpatialSubtractiveNormalization, 1, torch.ones(3, 4))
  check.fails(
    'a 1D or 2D averaging kernel',
    nn.SpatialDivisiveNormalization,
    1,
    torch.ones(3, 3, 3)
  )
  local layer, image = nn.SpatialCrossMapLRN(3), torch.ones(2, 3, 3)
  check.fails('the last forward pass', layer.backward, layer, image, image)
  check.fails('3D or 4D input', layer.forward, layer, image[1])
  layer.size = 0
  check.fails('the size must be from 1', layer.forward, layer, image)
end)
