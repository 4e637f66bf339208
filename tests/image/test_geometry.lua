local check = require('check')
local pixels = require('pixels')
require('image')

local recorded = pixels.recorded

check.test('scale in every mode and type', function()
  for _, picture in ipairs(pixels.typed(1, 3, 11, 14)) do
    for _, mode in ipairs({ 'simple', 'bilinear', 'bicubic' }) do
      recorded({
        image.scale(picture, 31, 17, mode),
        image.scale(picture, 5, 4, mode),
        image.scale(picture[2], 14, 23, mode),
        image.scale(picture:transpose(2, 3), 1, 2, mode),
        image.scale(picture.new(3, 6, 20), picture, mode),
      })
    end
  end
end)

check.test('scale reads size strings', function()
  local picture = pixels.sample(2, 1, 7, 10)
  for _, size in ipairs({ 4, 25, '4', '4x5', '^4', '*0.55', '*2', '*2/3' }) do
    recorded({ image.scale(picture, size), image.scale(picture, size, 'simple') })
  end
  recorded(image.scale(picture, 4.7, 3.9))
  recorded(image.scale(pixels.sample(2, 100, 1), 10))
end)

check.own('scale keeps a flat image flat, at any size', function()
  torch.manualSeed(1)
  for i = 1, 150 do
    local flat = torch.ByteTensor(torch.random(40), torch.random(40)):fill(201)
    local mode = ({ 'simple', 'bilinear', 'bicubic' })[i % 3 + 1]
    local scaled = image.scale(flat, torch.random(40), torch.random(40), mode)
    check.equal({ scaled:min(), scaled:max() }, { 201, 201 })
  end
end)

check.test('crop', function()
  for _, picture in ipairs(pixels.typed(3, 2, 6, 9)) do
    local into = picture.new(2, 2, 3)
    image.crop(into, picture, 4, 1)
    recorded({ into, image.crop(picture, 1, 2, 5, 6), image.crop(picture[1], 0.6, 0.6, 2.7, 2.2) })
    recorded(image.crop(into, picture, 1, 1, 8, 6))
    for _, where in ipairs({ 'c', 'tl', 'tr', 'bl', 'br' }) do
      recorded({ image.crop(picture, where, 4, 3), image.crop(into, picture, where, 4, 3) })
    end
  end
  check.fails('crop goes outside bounds of src', image.crop, torch.zeros(3, 4), 1, 1, 5, 2)
  check.fails('crop goes outside bounds of src', image.crop, torch.zeros(3, 4), 'c', 5, 2)
end)

check.test('translate and flips', function()
  for _, picture in ipairs(pixels.typed(4, 2, 4, 5)) do
    recorded({ image.translate(picture, 2, -1), image.translate(picture[1], -1.7, 0.7) })
    recorded({ image.translate(picture.new(), picture, 0, 9) })
    recorded({ image.hflip(picture), image.vflip(picture), image.flip(picture, 1) })
    recorded({ image.hflip(picture[1]), image.vflip(picture.new(), picture[2]) })
  end
end)

check.own('the result may be the source, or strided', function()
  local picture = pixels.sample(5, 3, 4, 4)
  for _, case in ipairs({ { 'hflip' }, { 'vflip' }, { 'scale' }, { 'translate', 1, 1 } }) do
    local operation, same = image[case[1]], picture:clone()
    local expected = operation(picture:clone(), picture, unpack(case, 2))
    check.equal(operation(same, same, unpack(case, 2)), expected)
    check.equal(operation(picture:clone():transpose(2, 3), picture, unpack(case, 2)), expected)
  end
end)

check.own('bad arguments are named', function()
  local picture = torch.zeros(3, 4, 4)
  check.fails('HxW or CxHxW, got a torch.DoubleTensor of size 4', image.scale, torch.zeros(4), 2, 2)
  check.fails("simple | bilinear | bicubic (got 'fast')", image.scale, picture, 2, 2, 'fast')
  check.fails("'*2/3', got '*1/0'", image.scale, picture, '*1/0')
  check.fails('at least 1 as the width, got -1', image.scale, picture, -1, 2)
  check.fails('depths do not match (3 and 1)', image.scale, torch.zeros(2, 2), picture)
  check.fails('the result is a FloatTensor', image.hflip, torch.FloatTensor(), picture)
  check.fails('got a IntTensor', image.scale, picture:int(), 2, 2)
  check.fails('dimension 4 out of range', image.flip, picture, 4)
  check.fails('a number as x2, got nil', image.crop, picture, 1, 1)
end)

check.test('a side of less than a pixel gets one', function()
  check.equal(image.scale(torch.ones(3, 4, 4), 0.5, 0):size(), { 3, 1, 1 })
end)
