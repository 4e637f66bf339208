-- The panes of the display package, by id. Each is one file, which is announced once.
local host = require('luatorch.bridge.host')
local raise = require('luatorch.errors').raise

local panes = {}

local open, count = {}, 0

-- The options, and the id and pane that they name, which is new if they name none.
function panes.of(caller, options)
  if options ~= nil and type(options) ~= 'table' then
    raise('display.%s: expected a table of options, got %s', caller, torch.type(options))
  end
  options = options or {}
  local id = options.win
  if not id then
    count = count + 1
    math.random() -- the original draws its ids, and scripts' later draws depend on that
    id = 'pane_' .. count
  end
  open[id] = open[id] or { id = id, paths = {} }
  return options, open[id]
end

-- Calls `write(path)` for the pane's file with that suffix.
function panes.save(pane, caller, suffix, write)
  local files, is_new = host.import('pictures'), not pane.paths[suffix]
  pane.paths[suffix] = pane.paths[suffix] or files.new_path('display', suffix)
  write(pane.paths[suffix])
  if is_new then
    files.announce('display.' .. caller, pane.paths[suffix])
  end
end

return panes
