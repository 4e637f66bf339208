local check = require('check')
local pixels = require('pixels')
require('image')

local recorded = pixels.recorded

check.test('kernels', function()
  for _, name in ipairs({ 'gaussian', 'laplacian' }) do
    recorded({ image[name](), image[name](5, 0.3, 2), image[name](4, 0.4, 1, true) })
    recorded(image[name]({ width = 5, height = 3, sigma_horz = 0.3, mean_vert = 0.2 }))
  end
  recorded({ image.gaussian1D(), image.gaussian1D(6, 0.1, 3, false, 0.3) })
  recorded(image.gaussian1D({ tensor = torch.FloatTensor(4), normalize = true }))
  recorded(image.gaussian({ tensor = torch.ByteTensor(3, 4), amplitude = 700 }))
  recorded(image.gaussian({ tensor = torch.FloatTensor(2, 3) }))
end)

check.test('convolve', function()
  local picture = check.sample(1, 2, 6, 7)
  for _, mode in ipairs({ 'valid', 'full', 'same' }) do
    recorded(image.convolve(picture, check.sample(2, 3, 3), mode))
    recorded(image.convolve(picture[1], check.sample(3, 2, 4), mode))
    recorded(image.convolve(picture:float(), check.sample(4, 2, 3, 2):float(), mode))
    recorded(image.convolve(torch.Tensor(), picture, check.sample(5, 3, 3), mode))
  end
end)

check.test('lcn', function()
  local picture = check.sample(6, 1, 12, 13)
  picture[{ 1, { 1, 6 } }]:mul(9)
  recorded(image.lcn(picture))
  recorded(image.lcn(picture[1], image.gaussian(3)))
  recorded(image.lcn(picture, torch.ones(2, 4) / 8))
end)

check.test('erode and dilate', function()
  local kernel = torch.Tensor({ { 1, 1, 0 }, { 0, 1, 0 }, { 0, 0, 0 } })
  local dense, sparse =
    check.sample(7, 7, 8):gt(-0.8):double(), check.sample(8, 7, 8):gt(0.8):double()
  recorded({ image.erode(dense), image.erode(dense, kernel, 0), image.erode(dense:byte()) })
  recorded({ image.dilate(sparse), image.dilate(sparse, kernel, 1), image.dilate(sparse:float()) })
end)

check.test('gaussianpyramid', function()
  local picture = pixels.sample(9, 3, 12, 17)
  recorded(image.gaussianpyramid(picture, { 1, 0.5, 0.25 }))
  recorded(image.gaussianpyramid({ torch.Tensor() }, picture[1], { 0.7, 0.3 }))
end)

check.test('colour maps', function()
  recorded({ image.colormap(1), image.colormap(40), image.colormap(200) })
  recorded({ image.jetColormap(1), image.jetColormap(37) })
  recorded({
    image.y2jet(pixels.sample(10, 4, 5) * 9 + 1),
    image.y2jet(torch.FloatTensor({ 1, 4 })),
  })
end)
