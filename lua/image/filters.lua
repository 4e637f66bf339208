-- Convolution, and what is built on it.
local arguments = require('image.arguments')

local CONV2_MODES = { valid = 'V', full = 'F', same = 'F' }

-- The middle of a picture that a kernel's reach has made larger than height x width.
local function trimmed(picture, kernel, height, width)
  local dims, kernel_dims = picture:dim(), kernel:dim()
  local top, left = kernel:size(kernel_dims - 1) / 2, kernel:size(kernel_dims) / 2
  return picture:narrow(dims - 1, math.ceil(top), height):narrow(dims, math.ceil(left), width)
end

-- image.convolve([dst,] src, kernel [, mode]) convolves an image. A 2-D kernel serves every channel;
-- for others see torch.conv2. `mode` is 'valid' (the default), 'full' or 'same'.
function image.convolve(...)
  local dst, src, kernel, mode = ...
  if not torch.isTensor(kernel) then
    dst, src, kernel, mode = nil, ...
  end
  local height, width = arguments.picture('convolve', src)
  local letter = CONV2_MODES[mode or 'valid']
    or arguments.refuse('convolve', "'valid', 'full' or 'same' as the mode", mode)
  kernel = arguments.tensor('convolve', kernel, 'the kernel'):typeAs(src)
  if src:dim() == 3 and kernel:dim() == 2 then
    kernel = kernel:repeatTensor(src:size(1), 1, 1)
  end
  local result = torch.conv2(src, kernel, letter)
  result = mode == 'same' and trimmed(result, kernel, height, width) or result
  return dst and dst:resize(result:size()):copy(result) or result
end

local function plane_of(name, src)
  local height, width = arguments.picture(name, src)
  if src:nElement() ~= height * width then
    arguments.refuse(name, 'a grayscale image', src)
  end
  return torch.DoubleTensor(height, width):copy(src)
end

local function matrix_of(name, kernel)
  if not torch.isTensor(kernel) or kernel:dim() ~= 2 then
    arguments.refuse(name, 'a matrix as the kernel', kernel)
  end
  return kernel:double()
end

-- Local contrast normalisation of a grey image, which shrinks by the kernel's reach. The kernel is a
-- 9x9 Gaussian by default. Local deviations below the whole image's are not amplified.
function image.lcn(src, kernel)
  local plane = plane_of('lcn', src)
  kernel =
    matrix_of('lcn', kernel or image.gaussian({ size = 9, sigma = 1.591 / 9, normalize = true }))
  local spread = plane:std()
  plane:add(-plane:mean()):div(spread > 0 and spread or 1)
  local mean = torch.conv2(plane, kernel)
  local deviation = torch.conv2(torch.pow(plane, 2), kernel):addcmul(-1, mean, mean):cmax(1):sqrt()
  local top, left = math.floor(kernel:size(1) / 2) + 1, math.floor(kernel:size(2) / 2) + 1
  local centres = plane:narrow(1, top, mean:size(1)):narrow(2, left, mean:size(2))
  local result = (centres - mean):cdiv(deviation)
  return torch.type(src) == 'torch.FloatTensor' and result:float() or result
end

-- For each pixel, the sum of its neighbours under the kernel, with `pad` beyond the edges. Returns
-- the kernel's own sum too.
local function neighbour_sums(name, slide, src, kernel, pad)
  local plane = plane_of(name, src)
  kernel = matrix_of(name, kernel or torch.ones(3, 3))
  if kernel:size(1) % 2 == 0 or kernel:size(2) % 2 == 0 then
    arguments.refuse(name, 'a kernel with odd sizes', kernel)
  end
  local height, width = plane:size(1), plane:size(2)
  local padded = torch.DoubleTensor(height + kernel:size(1) - 1, width + kernel:size(2) - 1)
  trimmed(padded:fill(arguments.number(name, pad, 'the padding')), kernel, height, width):copy(
    plane
  )
  return slide(padded, kernel), kernel:sum()
end

-- Erodes an image of zeros and ones. `kernel` is 3x3 ones, and `pad`, the value outside, 1 by default.
function image.erode(src, kernel, pad)
  local sums, all = neighbour_sums('erode', torch.conv2, src, kernel, pad or 1)
  return src.new(src:size()):copy(sums:eq(all))
end

-- Dilates an image of zeros and ones. `kernel` is 3x3 ones, and `pad`, the value outside, 0 by default.
function image.dilate(src, kernel, pad)
  local sums = neighbour_sums('dilate', torch.xcorr2, src, kernel, pad or 0)
  return src.new(src:size()):copy(sums:gt(0))
end

-- image.gaussianpyramid([dst,] src, scales) is a list of the image at each of the scales, each made
-- from a blurred copy of the one before.
function image.gaussianpyramid(...)
  local levels, src, scales = ...
  if torch.isTensor(levels) then
    levels, src, scales = {}, ...
  end
  local height, width = arguments.picture('gaussianpyramid', src)
  if type(levels) ~= 'table' or type(scales) ~= 'table' then
    arguments.refuse(
      'gaussianpyramid',
      'lists of levels and scales',
      type(levels) == 'table' and scales or levels
    )
  end
  local blur = image.gaussian({ normalize = true })
  local previous = src
  for i, scale in ipairs(scales) do
    scale = arguments.number('gaussianpyramid', scale, 'a scale')
    local level = image.scale(previous, width * scale, height * scale, 'simple')
    levels[i] = (levels[i] or src.new()):resize(level:size()):copy(level)
    previous = image.convolve(level:double(), blur, 'same')
  end
  return levels
end
