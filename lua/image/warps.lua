-- Rotation, and other maps that read each pixel from some point of the source.
local arguments = require('image.arguments')
local native = require('luatorch.ffi.native')
local raise = require('luatorch.errors').raise

local rotate = native.bind('image_rotate', 'image.rotate')

-- image.rotate([dst,] src, theta [, mode]) turns an image anticlockwise by `theta` radians, over
-- zeros. `mode` is 'simple' (the default) or 'bilinear'.
function image.rotate(...)
  local dst, src, theta, mode = arguments.result_first(...)
  arguments.picture('rotate', src)
  dst, theta = dst or src.new(), arguments.number('rotate', theta, 'the angle')
  rotate(dst, src, theta, arguments.string('rotate', mode or 'simple', 'the mode'))
  return dst
end

local function polar_map(name, logarithmic)
  local polar = native.bind('image_polar', 'image.' .. name)
  -- Takes ([dst,] src [, interpolation [, mode]]). Unrolls an image about its centre, with the angle
  -- down and the radius across. `interpolation` is 'simple' or 'bilinear'. `mode` is 'valid', or
  -- 'full' to reach the corners.
  return function(...)
    local dst, src, interpolation, mode = arguments.result_first(...)
    local height, width = arguments.picture(name, src)
    if mode ~= nil and mode ~= 'valid' and mode ~= 'full' then
      arguments.refuse(name, "'valid' or 'full' as the mode", mode)
    end
    local diameter = mode == 'full' and math.sqrt(height ^ 2 + width ^ 2) or math.min(height, width)
    local angles, radii = math.max(height, width), math.max(height, width)
    if dst and dst:dim() > 0 then
      angles, radii = arguments.picture(name, dst)
    end
    interpolation = arguments.string(name, interpolation or 'simple', 'the interpolation')
    dst = dst or src.new()
    polar(dst, src, angles, radii, diameter / 2, logarithmic, interpolation)
    return dst
  end
end

image.polar, image.logpolar = polar_map('polar', false), polar_map('logpolar', true)

-- For `([dst,] src, tensor, ...)`.
local function result_first(name, ...)
  local dst, src = ...
  if not torch.isTensor((select(3, ...))) then
    arguments.picture(name, dst)
    return dst.new(), ...
  end
  arguments.picture(name, src)
  return ...
end

local function warper(name)
  local warp = native.bind('image_warp', 'image.' .. name)
  return function(dst, src, field, mode, offset, clamp_mode, pad_value)
    if clamp_mode ~= nil and clamp_mode ~= 'clamp' and clamp_mode ~= 'pad' then
      arguments.refuse(name, "'clamp' or 'pad' as clamp_mode", clamp_mode)
    elseif pad_value and clamp_mode ~= 'pad' then
      raise('image.%s: pad_value can only be specified if clamp_mode = "pad"', name)
    end
    arguments.tensor(name, field, 'the field')
    mode = arguments.string(name, mode or 'bilinear', 'the mode')
    pad_value = tonumber(pad_value or 0)
      or arguments.refuse(name, 'a number to pad with', pad_value)
    warp(dst, src, field, mode, offset ~= false, clamp_mode ~= 'pad', pad_value)
    return dst
  end
end

local warp, warp_affinely = warper('warp'), warper('affinetransform')

-- image.warp([dst,] src, field [, mode [, offset [, clamp_mode [, pad_value]]]]) reads each pixel from
-- where the 2xHxW `field` of y and x says: relative to the pixel, unless `offset` is false. `mode` is
-- 'bilinear' (the default), 'simple', 'bicubic' or 'lanczos'. `clamp_mode` is 'clamp' or 'pad'.
function image.warp(...)
  return warp(result_first('warp', ...))
end

local function centred_range(size)
  return torch.DoubleTensor():range(0, size - 1):add(-(size - 1) / 2)
end

local function affine_field(height, width, matrix, translation)
  local down = centred_range(height):view(height, 1):expand(height, width)
  local across = centred_range(width):view(1, width):expand(height, width)
  local field = torch.DoubleTensor(2, height, width)
  for axis, size in ipairs({ height, width }) do
    field[axis]:fill((size - 1) / 2 - translation[axis])
    field[axis]:add(matrix[axis][1], down):add(matrix[axis][2], across)
  end
  return field
end

-- image.affinetransform([dst,] src, matrix [, mode [, translation [, clamp_mode [, pad_value]]]]) reads
-- the pixel at (y, x) from matrix * (y, x) - translation, about the centre. See image.warp for the rest.
function image.affinetransform(...)
  local name = 'affinetransform'
  local dst, src, matrix, mode, translation, clamp_mode, pad_value = result_first(name, ...)
  if not (torch.isTensor(matrix) and matrix:isSize(torch.LongStorage({ 2, 2 }))) then
    arguments.refuse(name, 'a 2x2 matrix', matrix)
  end
  translation = translation or torch.zeros(2)
  if not torch.isTensor(translation) or translation:nElement() ~= 2 then
    arguments.refuse(name, 'a tensor of y and x as the translation', translation)
  end
  local height, width = arguments.picture(name, src)
  local field = affine_field(height, width, matrix, translation:contiguous():view(2))
  return warp_affinely(dst, src, field, mode, false, clamp_mode, pad_value)
end
