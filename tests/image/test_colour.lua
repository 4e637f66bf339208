local check = require('check')
local pixels = require('pixels')
require('image')

local recorded = pixels.recorded

check.test('colour spaces', function()
  for _, picture in ipairs(pixels.typed(1, 3, 5, 6)) do
    picture[{ {}, 1, 1 }] = 0
    picture[{ {}, 1, 2 }] = picture[1][2][2]
    for name in ('rgb2y rgb2hsv hsv2rgb rgb2hsl hsl2rgb'):gmatch('%S+') do
      recorded({ image[name](picture), image[name](picture.new(), picture:transpose(2, 3)) })
    end
    if torch.type(picture) ~= 'torch.ByteTensor' then
      recorded({ image.rgb2yuv(picture), image.yuv2rgb(picture), image.rgb2nrgb(picture) })
      check.recorded({ image.rgb2lab(picture), image.lab2rgb(picture * 60) }, 1e-4)
    end
  end
end)

check.test('bytes round as in Torch7', function()
  local picture = pixels.typed(9, 3, 40, 40)[3]
  check.recorded({ image.rgb2hsv(picture), image.rgb2hsl(picture), image.rgb2y(picture) })
end)

check.own('conversions work in place, and keep alpha', function()
  local picture = pixels.sample(2, 4, 3, 3)
  for _, space in ipairs({ 'yuv', 'hsv', 'hsl', 'lab' }) do
    local copy = picture:clone()
    image['rgb2' .. space](copy, copy)
    check.close(image[space .. '2rgb'](copy), picture, 1e-3)
  end
  check.fails('3xHxW, got [1 x 2 x 2]', image.rgb2hsv, torch.zeros(1, 2, 2))
  check.fails('not supported for torch.ByteTensor', image.rgb2yuv, picture:byte())
end)

check.test('minmax', function()
  for _, options in ipairs({
    {},
    { symm = true },
    { min = 0, max = 0.5 },
    { min = 0, max = 0.5, saturate = true },
    { min = 0.2 },
    { max = 0.2 },
    { max = 0.2, symm = true },
    { min = -2, symm = true },
    { inplace = true },
    { tensorOut = torch.FloatTensor() },
  }) do
    options.tensor = check.sample(3, 2, 3):float()
    recorded({ image.minmax(options), options.tensor })
  end
  recorded(image.minmax({ tensor = torch.ByteTensor({ 2, 2 }) }))
end)

check.test('toDisplayTensor', function()
  local list = { check.sample(1, 2, 3), check.sample(2, 2, 3):float() }
  for _, input in ipairs({
    check.sample(4, 2, 3),
    check.sample(5, 3, 2, 3):float(),
    check.sample(6, 7, 2, 3),
    check.sample(7, 5, 3, 2, 3),
    pixels.typed(8, 2, 1, 2, 3)[3],
    list,
  }) do
    recorded({
      image.toDisplayTensor(input),
      image.toDisplayTensor(input, 2, 3),
      image.toDisplayTensor({ input = input, padding = 3, scaleeach = true }),
      image.toDisplayTensor({ input = input, padding = 1, symmetric = true }),
      image.toDisplayTensor({ input = input, min = 0, max = 0.5 }),
      image.toDisplayTensor({ input = input, min = 0, max = 0.5, saturate = false }),
    })
  end
end)
