-- Shows images: inline in a notebook, and otherwise through a PNG file.
local arguments = require('image.arguments')
local host = require('luatorch.bridge.host')
local pictures = require('luatorch.bridge.pictures')

local NAMES = {}
for name in
  ('image zoom min max legend win x y scaleeach gui offscreen padding symmetric nrow saturate'):gmatch(
    '%S+'
  )
do
  NAMES[#NAMES + 1] = name
end

local LEGEND_HEIGHT, LETTER_WIDTH = 13, 6

local function captioned(picture, legend)
  local height, width = picture:size(2), picture:size(3)
  local page = picture.new(3, LEGEND_HEIGHT + height, math.max(width, LETTER_WIDTH * #legend + 2))
  page:fill(1):sub(1, 3, LEGEND_HEIGHT + 1, -1, 1, width):copy(picture:expand(3, height, width))
  return image.drawText(
    page,
    (legend:gsub('\n', ' ')),
    1,
    1,
    { color = { 0, 0, 0 }, inplace = true }
  )
end

local function rendered(options)
  local grid = image.toDisplayTensor({
    input = options.image or options.input,
    padding = options.padding,
    nrow = options.nrow,
    scaleeach = options.scaleeach,
    min = options.min,
    max = options.max,
    symmetric = options.symmetric or options.symm,
    saturate = options.saturate,
  })
  local height, width = arguments.picture('display', grid)
  local zoom = arguments.number('display', options.zoom or 1, '`zoom`')
  grid = image.scale(grid, width * zoom, height * zoom, zoom < 1 and 'bilinear' or 'simple')
  grid = grid:dim() == 2 and grid:view(1, grid:size(1), grid:size(2)) or grid
  return options.legend and captioned(grid, tostring(options.legend)) or grid
end

-- image.display{image, zoom, min, max, legend, win, scaleeach, padding, symmetric, nrow, saturate} shows
-- an image, a batch or a list (see image.toDisplayTensor). Outside a notebook it saves a PNG and says
-- where. It returns a window; pass that as `win` to redraw the same file, whose name is its `path`.
function image.display(...)
  local options = arguments.named(NAMES, ...)
  local picture = rendered(options)
  local window = type(options.win) == 'table' and options.win or {}
  if pictures.show_inline then
    pictures.show_written(function(path)
      image.savePNG(path, picture)
    end)
  elseif window.path then
    image.savePNG(window.path, picture)
  else
    local files = host.import('pictures')
    window.path = files.new_path('image')
    image.savePNG(window.path, picture)
    files.announce('image.display', window.path)
  end
  return window
end
