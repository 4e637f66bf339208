-- Where itorch draws: in the notebook, or else in a PNG file, as image.display does.
local host = require('luatorch.bridge.host')
local pictures = require('luatorch.bridge.pictures')

local screen = {}

-- A name that no other output has, even one that an earlier kernel left in the notebook.
function screen.new_window()
  return host.import('charts').new_name()
end

-- Shows the PNG that `write(path)` makes. Outside a notebook, returns its file, which is `path` if given.
function screen.show_png(label, write, path)
  if pictures.show_inline then
    return pictures.show_written(write)
  end
  local files = host.import('pictures')
  local target = path or files.new_path('itorch')
  write(target)
  if not path then
    files.announce(label, target)
  end
  return target
end

return screen
