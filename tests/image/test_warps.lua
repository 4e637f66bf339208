local check = require('check')
local pixels = require('pixels')
require('image')

local recorded = pixels.recorded

check.test('rotate', function()
  for _, picture in ipairs(pixels.typed(1, 2, 12, 15)) do
    for _, angle in ipairs({ 0, 0.4, -2, math.pi / 2, math.pi }) do
      recorded({ image.rotate(picture, angle), image.rotate(picture.new(), picture[1], angle) })
      recorded(image.rotate(picture:narrow(3, 1, 14), angle, 'bilinear'))
    end
  end
end)

check.test('polar and logpolar', function()
  for _, name in ipairs({ 'polar', 'logpolar' }) do
    for _, picture in ipairs(pixels.typed(2, 2, 10, 13)) do
      for _, mode in ipairs({ 'valid', 'full' }) do
        recorded(image[name](picture, 'simple', mode))
        recorded(image[name](picture.new(2, 16, 7), picture, 'bilinear', mode))
      end
    end
  end
end)

check.test('warp', function()
  for _, picture in ipairs(pixels.typed(3, 2, 7, 9)) do
    local is_bytes = torch.type(picture) == 'torch.ByteTensor'
    local field = (check.sample(4, 2, 6, 8) * 3 + (is_bytes and 3 or 0)):typeAs(picture)
    for _, mode in ipairs({ 'simple', 'bilinear', 'bicubic', 'lanczos' }) do
      recorded(image.warp(picture, field, mode))
      recorded(image.warp(picture[1], field, mode, false))
      recorded(image.warp(picture.new(2, 6, 8), picture, field, mode, true, 'pad', 2))
    end
  end
end)

check.test('affinetransform', function()
  local picture, matrix =
    pixels.sample(5, 2, 7, 9), torch.Tensor({ { 0.83, 0.31 }, { -0.27, 1.13 } })
  local shift = torch.Tensor({ 0.71, -1.37 })
  recorded(image.affinetransform(picture, matrix))
  for _, mode in ipairs({ 'simple', 'bilinear', 'bicubic', 'lanczos' }) do
    recorded(image.affinetransform(picture, matrix, mode, shift))
    recorded(image.affinetransform(torch.Tensor(), picture, matrix, mode, shift, 'pad', 0.5))
  end
end)

check.own('a field may point anywhere', function()
  local picture = torch.Tensor({ { 1, 2 }, { 3, 4 } })
  local field = torch.Tensor({ { { 0 / 0, 1e30, -1 / 0 } }, { { 1, 1 / 0, -1e30 } } })
  for _, mode in ipairs({ 'simple', 'bilinear', 'bicubic', 'lanczos' }) do
    check.close(image.warp(picture, field, mode, false), { { 2, 4, 1 } })
    check.equal(image.warp(picture, field, mode, false, 'pad', 7), { { 7, 7, 7 } })
  end
  check.fails('2xHxW, got [2 x 2]', image.warp, picture, picture)
  check.fails('a 2x2 matrix', image.affinetransform, picture, field)
  check.fails("simple | bilinear (got 'bicubic')", image.rotate, picture, 1, 'bicubic')
end)

check.own('warps work in place', function()
  local picture = pixels.sample(6, 2, 5, 5)
  local copy = picture:clone()
  check.equal(image.rotate(copy, copy, 1, 'bilinear'), image.rotate(picture, 1, 'bilinear'))
  copy:copy(picture)
  check.equal(image.warp(copy, copy, copy), image.warp(picture, picture))
end)
