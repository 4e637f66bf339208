-- The itorch package: pictures, sound, film, HTML and plots in a notebook.
local image = require('image')
local pictures = require('luatorch.bridge.pictures')
local raise = require('luatorch.errors').raise
local screen = require('itorch.screen')

local itorch = { Plot = require('itorch.Plot') }
rawset(_G, 'itorch', itorch)

local function require_notebook(name, value)
  if not pictures.publish then
    raise('itorch.%s needs a notebook', name)
  elseif type(value) ~= 'string' then
    raise('itorch.%s: expected a string, got %s', name, torch.type(value))
  end
end

-- itorch.svg(path) shows a drawing.
-- itorch.audio(path) and itorch.video(path) show a player.
for _, name in ipairs({ 'svg', 'audio', 'video' }) do
  itorch[name] = function(path)
    require_notebook(name, path)
    pictures.show_inline(path, name == 'video')
  end
end

-- itorch.image(input [, options]) shows an image, a batch or a list of them, or a file. The options are
-- those of image.toDisplayTensor; with none, the padding is 2.
function itorch.image(input, options)
  if type(input) == 'string' and input:lower():find('%.svg$') then
    return itorch.svg(input)
  elseif type(input) == 'string' then
    input = image.load(input, 3)
  elseif not torch.isTensor(input) and torch.type(input) ~= 'table' then
    raise('itorch.image: expected a tensor, a list of them or a path, got %s', torch.type(input))
  end
  local arguments = {}
  for name, value in pairs(options or { padding = 2 }) do
    arguments[name] = value
  end
  arguments.input = input
  local grid = image.toDisplayTensor(arguments)
  screen.show_png('itorch.image', function(path)
    image.savePNG(path, grid)
  end)
end

-- itorch.lena() shows the sample picture.
function itorch.lena()
  itorch.image(image.lena())
end

-- itorch.html(text [, window]) shows HTML, and returns its window. Pass that to replace it.
function itorch.html(text, window)
  require_notebook('html', text)
  window = window or screen.new_window()
  pictures.publish({ ['text/html'] = text, ['text/plain'] = '[HTML]' }, window)
  return window
end

-- A cell that defines a class can be run again.
local define = torch.class
function torch.class(name, ...)
  if type(name) == 'string' and torch.getmetatable(name) then
    debug.getregistry()[name] = nil
  end
  return define(name, ...)
end

return itorch
