-- What `th` adds to `require`: names relative to the calling file.
local paths = require('paths')

local require_by_name = require

-- A name that starts with a dot is a file beside the caller. As in Torch7, it runs each time.
function _G.require(name)
  if type(name) == 'string' and name:sub(1, 1) == '.' then
    local stem = paths.thisfile(name, 3)
    for _, path in ipairs({ name:find('%.lua$') and stem or stem .. '.lua', stem .. '/init.lua' }) do
      if paths.filep(path) then
        return dofile(path)
      end
    end
  end
  return require_by_name(name)
end
