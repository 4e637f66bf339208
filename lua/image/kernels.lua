-- Gaussian and Laplacian convolution kernels. Means and deviations are fractions of the size.
local arguments = require('image.arguments')

local PLANE, LINE = {}, { 'size', 'sigma', 'amplitude', 'normalize', 'mean', 'tensor' }
for name in
  ('size sigma amplitude normalize width height sigma_horz sigma_vert mean_horz mean_vert tensor'):gmatch(
    '%S+'
  )
do
  PLANE[#PLANE + 1] = name
end

-- The first `count` values of ((i - mean) / sigma)^2 / 2 along an axis of this size.
local function exponents(name, count, size, mean, sigma)
  mean, sigma =
    arguments.number(name, mean or 0.5, 'the mean'), arguments.number(name, sigma, 'sigma')
  return torch
    .DoubleTensor()
    :range(1, count)
    :add(-mean * size - 0.5)
    :div(sigma * size)
    :pow(2)
    :div(2)
end

local function outer_sum(down, across)
  local height, width = down:size(1), across:size(1)
  return torch.add(
    down:view(height, 1):expand(height, width),
    across:view(1, width):expand(height, width)
  )
end

local function finished(name, values, options)
  values:mul(arguments.number(name, options.amplitude or 1, 'the amplitude'))
  if options.normalize then
    values:div(values:sum())
  end
  if torch.type(options.tensor) == 'torch.ByteTensor' then
    values:round():clamp(0, 255)
  end
  return (options.tensor or torch.Tensor(values:size())):copy(values)
end

local function plane_size(name, options)
  if options.tensor then
    if not torch.isTensor(options.tensor) or options.tensor:dim() ~= 2 then
      arguments.refuse(name, 'a matrix as `tensor`', options.tensor)
    end
    return options.tensor:size(1), options.tensor:size(2)
  end
  local size = options.size or 3
  return arguments.count(name, options.height or size, 'the height'),
    arguments.count(name, options.width or size, 'the width')
end

-- image.gaussian{size, sigma, amplitude, normalize, width, height, sigma_horz, sigma_vert, mean_horz,
-- mean_vert, tensor} is a 2-D Gaussian: by default 3x3, with sigma 0.25 and a peak of 1. `normalize`
-- makes its sum 1. The arguments may also be given in this order.
function image.gaussian(...)
  local name, options = 'gaussian', arguments.named(PLANE, ...)
  local height, width = plane_size(name, options)
  local sigma = options.sigma or 0.25
  local down = exponents(name, height, height, options.mean_vert, options.sigma_vert or sigma)
  local across = exponents(name, width, width, options.mean_horz, options.sigma_horz or sigma)
  return finished(name, outer_sum(down, across):neg():exp(), options)
end

-- image.gaussian1D{size, sigma, amplitude, normalize, mean, tensor} is the same along one axis.
function image.gaussian1D(...)
  local name, options = 'gaussian1D', arguments.named(LINE, ...)
  local size = options.tensor and arguments.tensor(name, options.tensor, '`tensor`'):nElement()
    or arguments.count(name, options.size or 3, 'the size')
  local exponent = exponents(name, size, size, options.mean, options.sigma or 0.25)
  return finished(name, exponent:neg():exp(), options)
end

-- A Laplacian of a Gaussian. It takes the arguments of image.gaussian, and sigma is 0.1 by default. As
-- in Torch7, the `_horz` arguments shape it down the rows and the `_vert` ones across.
function image.laplacian(...)
  local name, options = 'laplacian', arguments.named(PLANE, ...)
  local height, width = plane_size(name, options)
  local sigma = options.sigma or 0.1
  local down = exponents(name, height, width, options.mean_horz, options.sigma_horz or sigma)
  local across = exponents(name, width, height, options.mean_vert, options.sigma_vert or sigma)
  local exponent = outer_sum(down, across):neg()
  return finished(name, torch.exp(exponent):cmul(exponent + 1), options)
end
