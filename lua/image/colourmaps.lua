-- Lists of colours, for labels and heat maps.
local arguments = require('image.arguments')

-- An Nx3 tensor of RGB colours, in which neighbours are easy to tell apart.
function image.colormap(nColor)
  local count = arguments.count('colormap', nColor, 'the number of colours')
  local hsl = torch.DoubleTensor(count, 3):fill(0.5)
  for i = 1, count do
    -- Saturation climbs from 0.3 in steps of 1/9, and drops by 0.7 once it is past 1.
    local ninetieths = i == 1 and 0 or (10 * (i - 1) - 1) % 63 + 1
    hsl[i][1], hsl[i][2] = (i - 1) * 39 % 360 / 360, 0.3 + ninetieths / 90
  end
  return torch.Tensor(count, 3):copy(image.hsl2rgb(hsl:t()):t())
end

local function jet(levels)
  local count = math.floor(levels)
  local colours = torch.DoubleTensor(count, 3)
  local position = torch.DoubleTensor():range(1, count):mul(4 / levels)
  for channel = 1, 3 do
    colours:select(2, channel):add(position, channel - 4):abs():neg():add(1.5):clamp(0, 1)
  end
  return colours
end

-- An Nx3 tensor of RGB colours, from blue through green to red.
function image.jetColormap(nColor)
  return jet(arguments.count('jetColormap', nColor, 'the number of colours')):typeAs(torch.Tensor())
end

-- image.y2jet([dst,] src) makes a 3xHxW heat map of a grey image whose levels count from 1.
function image.y2jet(...)
  local dst, src = arguments.result_first(...)
  local dims = arguments.tensor('y2jet', src, 'the image'):dim()
  local height, width = dims > 1 and src:size(dims - 1) or 1, src:size(dims)
  if height * width ~= src:nElement() then
    arguments.refuse('y2jet', 'a grey image', src)
  end
  arguments.count('y2jet', src:min(), 'the lowest level')
  local colours = jet(arguments.number('y2jet', src:max(), 'the highest level'))
  local heat = colours:index(1, torch.LongTensor(height * width):copy(src)):t()
  dst = dst or src.new()
  if torch.type(dst) == 'torch.ByteTensor' then
    heat:mul(255):round()
  end
  return dst:resize(3, height, width):copy(heat)
end
