local check = require('check')
require('stn')

local function record_passes(layer, input)
  check.recorded(layer:forward(input))
  check.recorded(layer:backward(input, check.sample(9, layer.output:size())))
end

check.test('matrices', function()
  for uses = 0, 7 do
    local rotate, scale, shift = uses % 2 == 1, uses % 4 >= 2, uses >= 4
    local count = uses == 0 and 6 or (rotate and 1 or 0) + (scale and 1 or 0) + (shift and 2 or 0)
    record_passes(
      nn.AffineTransformMatrixGenerator(rotate, scale, shift),
      check.sample(1, 3, count)
    )
    record_passes(nn.AffineTransformMatrixGenerator(rotate, scale, shift), check.sample(2, count))
  end
  check.fails('Expected 6 parameters', function()
    nn.AffineTransformMatrixGenerator():forward(torch.ones(2, 5))
  end)
end)

check.test('grids', function()
  record_passes(nn.AffineGridGeneratorBHWD(3, 4), check.sample(1, 2, 2, 3))
  record_passes(nn.AffineGridGeneratorBHWD(2, 5), check.sample(2, 2, 3))
end)

check.test('sampling inside, on and beyond the edges', function()
  local images, grids = check.sample(1, 2, 4, 5, 3), check.sample(2, 2, 6, 3, 2) * 1.8
  grids[1][1]:copy(torch.Tensor({ { -1, -1 }, { 1, 1 }, { 0, -1.5 } }))
  record_passes(nn.BilinearSamplerBHWD(), { images, grids })
  record_passes(nn.BilinearSamplerBHWD(), { images[1], grids[1] })
  check.recorded(nn.BilinearSamplerBHWD():float():forward({ images:float(), grids:float() }))
end)

check.test('the kernels on one shared image', function()
  local picture, grids = check.sample(1, 1, 4, 5, 70), check.sample(2, 30, 5, 3, 2)
  local images, output = picture:expand(30, 4, 5, 70), torch.Tensor(30, 5, 3, 70)
  local sums, slopes = torch.ones(1, 4, 5, 70), torch.zeros(grids:size())
  images.nn.BilinearSamplerBHWD_updateOutput({}, images, grids, output)
  images.nn.BilinearSamplerBHWD_updateGradInput(
    {},
    images,
    grids,
    sums:expandAs(images),
    slopes,
    output
  )
  check.recorded({ output, sums, slopes })
end)

check.own('strided and bad input', function()
  local layer, images, grids =
    nn.BilinearSamplerBHWD(), check.sample(1, 2, 3, 4, 5), check.sample(2, 2, 2, 3, 3)
  local strided = { images:permute(1, 3, 4, 2), grids:permute(1, 3, 4, 2) }
  check.equal(
    layer:forward(strided):clone(),
    layer:forward({ strided[1]:contiguous(), strided[2]:contiguous() })
  )
  local far = torch.Tensor({ { { 1e300, 0 }, { 0, -math.huge }, { 0 / 0, 0 } } })
  check.equal(layer:forward({ torch.ones(2, 2, 1), far }), { { { 0 }, { 0 }, { 0 / 0 } } })
  check.fails(
    'expected a grid of size 2 x rows x columns x 2',
    layer.forward,
    layer,
    { images, grids }
  )
  check.fails('gradOutput', layer.backward, layer, strided, torch.ones(2, 3, 3, 1))
  check.fails('expects {images, grids}', layer.forward, layer, images)
end)
