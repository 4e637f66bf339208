local check = require('check')
local pixels = require('pixels')
require('image')

check.test('drawRect', function()
  for _, picture in ipairs(pixels.typed(1, 3, 12, 14)) do
    pixels.recorded({ image.drawRect(picture, 2, 3, 9, 8), image.drawRect(picture, -3, 4, 20, 9) })
    for width = 2, 4 do
      pixels.recorded(
        image.drawRect(picture, 3, 4, 12, 11, { lineWidth = width, color = { 9, 200, 70 } })
      )
    end
    assert(image.drawRect(picture, 1, 1, 4, 4, { inplace = true }) == picture)
  end
end)

check.test('drawText is red, on a copy', function()
  local blank = torch.zeros(3, 30, 40)
  local written = image.drawText(blank, 'Hi', 2, 2)
  check.equal({ written[1]:max(), written[2]:max(), blank:max() }, { 1, 0, 0 })
end)

check.own('drawText lays letters out in cells', function()
  local function written(text, options, height, width)
    return image.drawText(
      torch.ByteTensor(3, height or 22, width or 12):zero(),
      text,
      0,
      0,
      options
    )
  end
  check.equal(written('abc'), written('ab\nc'))
  check.equal(written('abc', { wrap = false }), written('ab'))
  check.equal(written('\228\184\173'), written('?'))
  assert(not written('a'):equal(written('b')))
  check.equal(written('a', { size = 2 }), image.scale(written('a', nil, 11, 6), '*2', 'simple'))
  local boxed = written('a', { color = { 0, 1, 0 }, bg = { 0, 0, 1 } })
  check.equal({ boxed:sum(), boxed:sub(1, 3, 1, 11, 1, 6):sum() }, { 66, 66 })
end)

check.test('the sample pictures have their customary sizes', function()
  torch.manualSeed(1)
  for _, picture in ipairs({ image.lena(), image.fabio() }) do
    check.recorded({ torch.type(picture), picture:size() })
    assert(picture:min() >= 0 and picture:max() <= 1 and picture:std() > 0.1)
  end
  check.recorded(torch.random())
end)
