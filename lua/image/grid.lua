-- Prepares tensors for the eye: brings values into [0, 1], and lays batches out in a grid.
local arguments = require('image.arguments')

local MINMAX = { 'tensor', 'min', 'max', 'symm', 'inplace', 'saturate', 'tensorOut' }
local DISPLAY = { 'input', 'padding', 'nrow', 'scaleeach', 'min', 'max', 'symmetric', 'saturate' }

-- image.minmax{tensor, min, max, symm, inplace, saturate, tensorOut} maps [min, max], by default the
-- tensor's own range, to [0, 1]. `symm` puts 0 in the middle; `saturate` clamps the result.
function image.minmax(...)
  local options = arguments.named(MINMAX, ...)
  local tensor = arguments.tensor('minmax', options.tensor, '`tensor`')
  local result = options.tensorOut or options.inplace and tensor or torch.Tensor()
  if not rawequal(result, tensor) then
    result:resize(tensor:size()):copy(tensor)
  end
  local low, high = options.min, options.max
  if options.symm and not low then
    local reach = math.max(math.abs(result:min()), math.abs(result:max()))
    low, high = -reach, high or reach
  elseif options.symm then
    high = high or low -- Torch7 only shifts in this case
  end
  low, high = low or result:min(), high or result:max()
  result:add(-low)
  if high ~= low then
    result:div(high - low)
  end
  return options.saturate and result:clamp(0, 1) or result
end

-- A copy of a tensor, or of a list of images as one batch, in the default type.
local function packed(input)
  if type(input) ~= 'table' then
    return torch.Tensor(arguments.tensor('toDisplayTensor', input, '`input`'):size()):copy(input)
  end
  local height, width = arguments.picture('toDisplayTensor', input[1])
  local batch = torch.Tensor(#input, input[1]:nElement() / (height * width), height, width)
  for i, picture in ipairs(input) do
    local own_height, own_width = arguments.picture('toDisplayTensor', picture)
    if own_height ~= height or own_width ~= width or picture:nElement() ~= input[1]:nElement() then
      arguments.refuse(
        'toDisplayTensor',
        ('image %d to have the size of the first'):format(i),
        picture
      )
    end
    batch[i]:copy(picture)
  end
  return batch
end

local function is_depth(channels)
  return channels == 1 or channels == 3
end

-- The gaps have the batch's brightest value.
local function tiled(batch, per_row, padding)
  local count, dims = batch:size(1), batch:dim()
  local height, width = batch:size(dims - 1), batch:size(dims)
  local columns = math.min(per_row, count)
  local rows, margin = math.ceil(count / columns), math.floor(padding / 2)
  local grid = arguments.like(batch[1], rows * (height + padding), columns * (width + padding))
  grid:fill(batch:max())
  for i = 0, count - 1 do
    local top = math.floor(i / columns) * (height + padding) + margin
    local left = i % columns * (width + padding) + margin
    grid:narrow(dims - 2, top + 1, height):narrow(dims - 1, left + 1, width):copy(batch[i + 1])
  end
  return grid
end

-- image.toDisplayTensor{input, padding, nrow, scaleeach, min, max, symmetric, saturate} makes one
-- image in [0, 1] of an image, a batch or a list, with `nrow` (6) in each row and `padding` (0) pixels
-- between them. The arguments may also be given in this order.
function image.toDisplayTensor(...)
  local options = arguments.named(DISPLAY, ...)
  local function normalise(tensor)
    local saturate = options.saturate ~= false
    return image.minmax(tensor, options.min, options.max, options.symmetric, true, saturate)
  end
  local batch = packed(options.input)
  local dims = batch:dim()
  if dims == 2 or dims == 3 and is_depth(batch:size(1)) then
    return normalise(batch)
  elseif dims ~= 3 and not (dims == 4 and is_depth(batch:size(2))) then
    arguments.refuse('toDisplayTensor', 'HxW, KxHxW, Kx1xHxW, Kx3xHxW or a list of images', batch)
  end
  local padding = math.floor(arguments.number('toDisplayTensor', options.padding or 0, '`padding`'))
  if padding < 0 then
    arguments.refuse('toDisplayTensor', 'at least 0 as `padding`', padding)
  end
  for i = 1, options.scaleeach and batch:size(1) or 0 do
    normalise(batch[i])
  end
  local grid =
    tiled(batch, arguments.count('toDisplayTensor', options.nrow or 6, '`nrow`'), padding)
  return options.scaleeach and grid or normalise(grid)
end
