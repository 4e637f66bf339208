-- Turns the arguments of display.image into one picture with values from 0 to 1.
local raise = require('luatorch.errors').raise

local canvas = {}

local function as_planes(picture)
  if not torch.isTensor(picture) or picture:dim() < 2 or picture:dim() > 3 then
    local found = torch.isTensor(picture) and picture:dim() .. ' dimensions' or torch.type(picture)
    raise('display: expected an image of size HxW or CxHxW, got %s', found)
  end
  local copy = torch.FloatTensor(picture:size()):copy(picture)
  return copy:dim() == 2 and copy:view(1, copy:size(1), copy:size(2)) or copy
end

local function stretch(picture, options)
  local low, high = options.min or picture:min(), options.max or picture:max()
  return picture:add(-low):div(high == low and 1 or high - low)
end

local function as_list(pictures)
  if type(pictures) == 'table' then
    return #pictures > 0 and pictures or raise('display: the list of images is empty')
  elseif not torch.isTensor(pictures) or pictures:dim() < 3 then
    return { pictures }
  elseif pictures:dim() == 3 and (pictures:size(1) == 1 or pictures:size(1) == 3) then
    return { pictures }
  end
  local list = {}
  for i = 1, pictures:size(1) do
    list[i] = pictures[i]
  end
  return list
end

function canvas.of(pictures, options)
  local tiles, height, width = {}, 0, 0
  for i, picture in ipairs(as_list(pictures)) do
    local tile = as_planes(picture)
    tiles[i] = options.normalize and stretch(tile, options) or tile
    height, width = math.max(height, tile:size(2)), math.max(width, tile:size(3))
  end
  local columns = options.nperrow or math.ceil(math.sqrt(#tiles))
  local page = torch.FloatTensor(3, height * math.ceil(#tiles / columns), width * columns):fill(0.5)
  local cells = {}
  for i, tile in ipairs(tiles) do
    local top, left = height * math.floor((i - 1) / columns), width * ((i - 1) % columns)
    cells[i] = page:narrow(2, top + 1, tile:size(2)):narrow(3, left + 1, tile:size(3))
    cells[i]:copy(tile:narrow(1, 1, tile:size(1) >= 3 and 3 or 1):expandAs(cells[i]))
  end
  stretch(page, options)
  for i, cell in ipairs(cells) do
    local label = options.labels and options.labels[i]
    if label then
      local style = { color = { 255, 255, 255 }, bg = { 0, 0, 0 }, wrap = false }
      cell:copy(image.drawText(cell, tostring(label), 0, 0, style))
    end
  end
  return page
end

return canvas
