-- Draws rectangles and text on RGB images. Whatever falls outside is left out.
local arguments = require('image.arguments')
local host = require('luatorch.bridge.host')

local RED = { 255, 0, 0 }

local function canvas_of(name, src, options)
  if not torch.isTensor(src) or src:dim() ~= 3 or src:size(1) < 3 then
    arguments.refuse(name, 'an image of size 3xHxW', src)
  end
  return options.inplace and src or src:clone()
end

-- A colour of three numbers up to 255, in the range of the canvas.
local function paint_for(name, canvas, colour)
  local paint, full = {}, torch.type(canvas) == 'torch.ByteTensor' and 1 or 255
  if type(colour) ~= 'table' and not torch.isTensor(colour) then
    arguments.refuse(name, 'a colour such as {255, 0, 0}', colour)
  end
  for channel = 1, 3 do
    paint[channel] = arguments.number(name, colour[channel], 'each part of a colour') / full
  end
  return paint
end

local function whole(name, value, role)
  return math.floor(arguments.number(name, value, role))
end

-- `x` and `y` count from 0.
local function fill_box(canvas, paint, x, y, width, height)
  local left, right = math.max(x, 0) + 1, math.min(x + width, canvas:size(3))
  local top, bottom = math.max(y, 0) + 1, math.min(y + height, canvas:size(2))
  for channel = 1, left <= right and top <= bottom and 3 or 0 do
    canvas:sub(channel, channel, top, bottom, left, right):fill(paint[channel])
  end
end

-- A copy of an image with the outline of a rectangle, whose corners count from 1. `options` has `color`
-- ({255, 0, 0}), `lineWidth` (1) and `inplace`.
function image.drawRect(src, x1, y1, x2, y2, options)
  local name = 'drawRect'
  options = options or {}
  local canvas = canvas_of(name, src, options)
  local paint = paint_for(name, canvas, options.color or RED)
  local line = arguments.count(name, options.lineWidth or 1, 'lineWidth')
  local shift = 1 + math.floor(line / 2)
  local left, right = whole(name, x1, 'x1') - shift, whole(name, x2, 'x2') - shift
  local top, bottom = whole(name, y1, 'y1') - shift, whole(name, y2, 'y2') - shift
  fill_box(canvas, paint, left, top, right - left + line, line)
  fill_box(canvas, paint, left, bottom, right - left + line, line)
  fill_box(canvas, paint, left, top, line, bottom - top + line)
  fill_box(canvas, paint, right, top, line, bottom - top + line)
  return canvas
end

local font, masks = nil, {}

local function draw_glyph(canvas, paint, character, x, y, size)
  masks[character] = masks[character] or font.mask(character):totable()
  for row, marks in ipairs(masks[character]) do
    for column, mark in ipairs(marks) do
      if mark == 1 then
        fill_box(canvas, paint, x + (column - 1) * size, y + (row - 1) * size, size, size)
      end
    end
  end
end

-- A copy of an image with text on it, whose top left is `x` and `y` pixels in. `options` has `color`
-- ({255, 0, 0}), `bg`, `size` (1, for letters of 6x11 pixels), `wrap` (true) and `inplace`.
function image.drawText(src, text, x, y, options)
  local name = 'drawText'
  options = options or {}
  text = arguments.string(name, type(text) == 'number' and tostring(text) or text, 'the text')
  local canvas = canvas_of(name, src, options)
  local paint = paint_for(name, canvas, options.color or RED)
  local background = options.bg and paint_for(name, canvas, options.bg)
  local size = arguments.count(name, options.size or 1, 'the size')
  font = font or host.import('glyphs')
  local width, height = font.cell_size()
  width, height = width * size, height * size
  local margin, top = whole(name, x, 'x'), whole(name, y, 'y')
  local left = margin
  for character in text:gmatch('[^\r][\128-\191]*') do
    local is_full = options.wrap ~= false and left > margin and left + width > canvas:size(3)
    if character == '\n' or is_full then
      left, top = margin, top + height
    end
    if character ~= '\n' then
      if background then
        fill_box(canvas, background, left, top, width, height)
      end
      draw_glyph(canvas, paint, character, left, top, size)
      left = left + width
    end
  end
  return canvas
end
