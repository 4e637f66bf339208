-- Generated test pictures, in place of the two photographs that Torch7 ships.

-- A landscape with smooth areas, sharp edges and fine texture, in 256 levels.
local function landscape(height, width)
  local y = torch.DoubleTensor():linspace(0, 1, height):view(height, 1):repeatTensor(1, width)
  local x = torch.DoubleTensor():linspace(0, 1, width):view(1, width):repeatTensor(height, 1)
  local picture = torch.DoubleTensor(3, height, width)
  -- Where `region` is 1, each channel becomes base + slope * shade.
  local function paint(region, shade, base, slope)
    for channel = 1, 3 do
      picture[channel]:maskedCopy(region, (shade * slope[channel] + base[channel])[region])
    end
  end
  local function below(level, swing, frequency)
    return y:gt((x * frequency):sin():mul(swing):add(level))
  end
  local from_sun = (x - 0.7):pow(2):add((y - 0.25):pow(2)):sqrt()
  local furrows = (x - 0.4):cdiv(y - 0.5):mul(14):sin()
  local bricks = (x * 48):floor():add((y * 48):floor()):remainder(2)
  paint(y:ge(0), y, { 0.2, 0.4, 0.85 }, { 1.2, 0.6, -0.4 })
  paint(from_sun:lt(0.12), from_sun, { 1, 0.95, 0.7 }, { 0, -2, -4 })
  paint(below(0.5, 0.08, 11), y, { 0.1, 0.1, 0.25 }, { 0.35, 0.35, 0.3 })
  paint(below(0.7, 0.04, 5), furrows, { 0.35, 0.55, 0.2 }, { 0.15, 0.15, 0.08 })
  paint(
    (x - 0.22):abs():cmax((y - 0.7):abs()):lt(0.1),
    bricks,
    { 0.65, 0.2, 0.15 },
    { 0.25, 0.5, 0.45 }
  )
  return picture:clamp(0, 1):mul(255):round():byte()
end

local function in_default_type(bytes)
  return torch.Tensor(bytes:size()):copy(bytes):div(255)
end

-- A generated 3x512x512 colour picture.
function image.lena()
  return in_default_type(landscape(512, 512))
end

-- A generated 257x271 grey picture.
function image.fabio()
  return in_default_type(image.rgb2y(landscape(257, 271))[1])
end
