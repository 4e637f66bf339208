-- Scaling, cropping, shifting and mirroring.
local arguments = require('image.arguments')
local native = require('luatorch.ffi.native')
local raise = require('luatorch.errors').raise

local scale = native.bind('image_scale', 'image.scale')
local flip = native.bind('image_flip', 'image.flip')

local function truncate(number)
  return (math.modf(number))
end

-- The width and height that a number or a size string asks for.
local function requested_size(size, width, height)
  local text = type(size) == 'string' and size or ''
  local exact_width, exact_height = text:match('^(%d+)x(%d+)$')
  if exact_width then
    return exact_width, exact_height
  end
  local times, over = text:match('^%*(%d+)/(%d+)$')
  if text:find('^%^') then
    times, over = text:sub(2), math.min(width, height)
  elseif not times and text:find('^%*') then
    times, over = text:sub(2), 1
  elseif not times then
    times, over = size, math.max(width, height)
  end
  times, over = tonumber(times), tonumber(over)
  if not (times and times > 0 and over > 0) then
    arguments.refuse('scale', "a size such as 64, '64x48', '^64', '*0.5' or '*2/3'", size)
  end
  return width * times / over, height * times / over
end

-- As in Torch7, a side that comes to less than a pixel gets one.
local function side(value, role)
  local length = arguments.number('scale', value, role)
  return arguments.count('scale', length >= 0 and math.max(length, 1) or length, role)
end

-- image.scale(src, width, height [, mode]), image.scale(src, size [, mode]) or
-- image.scale(dst, src [, mode]) resizes an image. `size` is the longer side, or 'WxH', '^shorter',
-- '*factor' or '*n/d'. `mode` is 'bilinear' (the default), 'bicubic' or 'simple'.
function image.scale(...)
  local dst, src, width, height, mode = arguments.result_first(...)
  local old_height, old_width = arguments.picture('scale', src)
  if dst then
    mode = width
  else
    if not tonumber(height) then
      mode, width, height = height, requested_size(width, old_width, old_height)
    end
    dst = arguments.like(src, side(height, 'the height'), side(width, 'the width'))
  end
  scale(dst, src, arguments.string('scale', mode or 'bilinear', 'the mode'))
  return dst
end

local function window(picture, x, y, width, height)
  local dims = picture:dim()
  return picture:narrow(dims - 1, y + 1, height):narrow(dims, x + 1, width)
end

-- How much of the spare width and height lies before each named crop.
local ANCHORS = { c = { 0.5, 0.5 }, tl = { 0, 0 }, tr = { 1, 0 }, bl = { 0, 1 }, br = { 1, 1 } }

local function crop_box(dst, full_width, full_height, x1, y1, x2, y2)
  if type(x1) == 'string' and not tonumber(x1) then
    local anchor = ANCHORS[x1] or arguments.refuse('crop', "'c', 'tl', 'tr', 'bl' or 'br'", x1)
    local width = arguments.number('crop', y1, 'the width')
    local height = arguments.number('crop', x2, 'the height')
    local x, y = (full_width - width) * anchor[1], (full_height - height) * anchor[2]
    return math.floor(x), math.floor(y), width, height
  end
  x1, y1 = arguments.number('crop', x1, 'x1'), arguments.number('crop', y1, 'y1')
  if dst and x2 == nil then
    local height, width = arguments.picture('crop', dst)
    return x1, y1, width, height
  end
  return x1, y1, arguments.number('crop', x2, 'x2') - x1, arguments.number('crop', y2, 'y2') - y1
end

-- image.crop([dst,] src, x1, y1, x2, y2), image.crop(dst, src, x1, y1) or
-- image.crop([dst,] src, where, width, height) copies a part of an image, scaled to fit `dst` if that
-- is given. Coordinates count from 0, and exclude x2 and y2. `where` is 'c', 'tl', 'tr', 'bl' or 'br'.
function image.crop(...)
  local dst, src, x1, y1, x2, y2 = arguments.result_first(...)
  local full_height, full_width = arguments.picture('crop', src)
  local x, y, width, height = crop_box(dst, full_width, full_height, x1, y1, x2, y2)
  x, y = truncate(x), truncate(y)
  width = arguments.count('crop', width, 'the width')
  height = arguments.count('crop', height, 'the height')
  if x < 0 or y < 0 or x + width > full_width or y + height > full_height then
    local box = ('%dx%d at (%d, %d)'):format(width, height, x, y)
    raise('image.crop: crop goes outside bounds of src: %s of %dx%d', box, full_width, full_height)
  end
  local part = window(src, x, y, width, height)
  if dst and dst:dim() > 0 then
    return image.scale(dst, part)
  end
  return (dst or src.new()):resize(part:size()):copy(part)
end

-- image.translate([dst,] src, x, y) moves an image right and down by whole pixels, over zeros.
function image.translate(...)
  local dst, src, x, y = arguments.result_first(...)
  local height, width = arguments.picture('translate', src)
  x = truncate(arguments.number('translate', x, 'x'))
  y = truncate(arguments.number('translate', y, 'y'))
  local moved = arguments.like(src, height, width):zero()
  width, height = width - math.abs(x), height - math.abs(y)
  if width > 0 and height > 0 then
    local kept = window(src, math.max(-x, 0), math.max(-y, 0), width, height)
    window(moved, math.max(x, 0), math.max(y, 0), width, height):copy(kept)
  end
  return dst and dst:resize(moved:size()):copy(moved) or moved
end

-- image.flip([dst,] src, dimension) reverses a tensor along one dimension.
function image.flip(...)
  local dst, src, dimension = arguments.result_first(...)
  arguments.tensor('flip', src, 'the image')
  dst = dst or src.new()
  flip(dst, src, arguments.number('flip', dimension, 'the dimension') - 1)
  return dst
end

local function mirror(name, from_last, dst, src)
  if arguments.tensor(name, src, 'the image'):dim() < 2 then
    arguments.refuse(name, 'an image', src)
  end
  return image.flip(dst or src.new(), src, src:dim() - from_last)
end

-- image.hflip([dst,] src) swaps left and right.
function image.hflip(...)
  return mirror('hflip', 0, arguments.result_first(...))
end

-- image.vflip([dst,] src) swaps top and bottom.
function image.vflip(...)
  return mirror('vflip', 1, arguments.result_first(...))
end
