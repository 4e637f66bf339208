local check = require('check')
local pixels = require('pixels')
require('image')

local function with_file(suffix, body)
  local stem = os.tmpname()
  body(stem .. suffix)
  os.remove(stem .. suffix)
  os.remove(stem)
end

check.test('files load at each depth and type', function()
  for _, case in ipairs({
    { '.png', 1 },
    { '.png', 3 },
    { '.png', 4 },
    { '.ppm', 3 },
    { '.pgm', 1 },
  }) do
    with_file(case[1], function(path)
      for _, picture in ipairs(pixels.typed(1, case[2], 4, 5)) do
        image.save(path, picture)
        pixels.recorded({
          image.load(path),
          image.load(path, 1, 'float'),
          image.load(path, 3, 'byte'),
        })
      end
      check.recorded({ image.getSize(path), image.load(path, 1, 'byte') })
    end)
  end
end)

check.test('saving clamps', function()
  local compressed = image.compressPNG(torch.Tensor({ { -1, 0.5, 0.999, 2 } }))
  check.equal(image.decompressPNG(compressed, 1, 'byte'), { { { 0, 127, 254, 255 } } })
end)

check.test('JPEG keeps more at a higher quality', function()
  local picture = image.scale(pixels.sample(2, 3, 3, 3), 32, 24)
  local function loss(quality)
    return (image.decompressJPG(image.compressJPG(picture, quality)) - picture):abs():mean()
  end
  assert(loss(100) < loss(75) and loss(75) < loss(30) and loss(75) < 0.03)
  with_file('.jpg', function(path)
    image.save(path, picture)
    check.equal(image.load(path), image.decompress(image.compressJPG(picture, 75)))
    check.equal({ image.getJPGsize(path) }, { 3, 24, 32 })
  end)
end)

check.own('a failed save leaves the old file', function()
  with_file('.jpg', function(path)
    image.save(path, torch.zeros(3, 2, 2))
    check.fails(
      '1 or 3 channels, got a torch.DoubleTensor of size 4x2x2',
      image.save,
      path,
      torch.ones(4, 2, 2)
    )
    check.fails('cannot make a JPEG of size 1x1x70000', image.save, path, torch.ones(1, 70000))
    check.equal(image.load(path), torch.zeros(3, 2, 2))
    check.fails(path .. '/a.png', image.save, path .. '/a.png', torch.ones(2, 2))
  end)
  check.fails('unknown image type: gif', image.save, 'a.gif', torch.ones(2, 2))
  check.fails('cannot decompress', image.decompress, torch.ByteTensor({ 1, 2, 3 }))
end)

check.own('every level survives loading and saving', function()
  local levels = torch.range(0, 255):byte():view(1, 1, 256)
  for _, tensor_type in ipairs({ 'float', 'double' }) do
    local loaded = image.decompress(image.compressPNG(levels), 1, tensor_type)
    check.equal(image.decompress(image.compressPNG(loaded), 1, 'byte'), levels)
  end
end)
