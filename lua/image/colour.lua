-- Colour spaces: rgb2y, rgb2yuv, rgb2hsv and the rest of native/image/colour.cpp.
local arguments = require('image.arguments')
local native = require('luatorch.ffi.native')

for _, name in ipairs(native.names('image_colour.')) do
  local convert = native.bind('image_colour.' .. name, 'image.' .. name)
  -- Converts a 3xHxW image between the colour spaces in its name. Takes ([dst,] src).
  image[name] = function(...)
    local dst, src = arguments.result_first(...)
    arguments.tensor(name, src, 'the image')
    dst = dst or src.new()
    convert(dst, src)
    return dst
  end
end
