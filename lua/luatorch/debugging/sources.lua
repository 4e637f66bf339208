-- Tells the user's code from ours.
local errors = require('luatorch.errors')

local folder = '@' .. require('luatorch.setup').folder .. '/'

local sources = {}

-- `frame` is from debug.getinfo, with 'Sl'.
function sources.is_users(frame)
  return frame.currentline > 0
    and frame.source:sub(1, #folder) ~= folder
    and not errors.is_internal(frame.source)
end

-- The whole path of a file, which `short_src` would cut, or else the chunk's name.
function sources.name_of(frame)
  return frame.source:match('^@(.*)') or frame.short_src
end

-- The innermost of the user's frames in a thread, or in the running one.
function sources.innermost(thread)
  for level = 0, 200 do
    local frame = thread and debug.getinfo(thread, level, 'Sl')
      or not thread and debug.getinfo(level, 'Sl')
    if not frame or sources.is_users(frame) then
      return frame or nil
    end
  end
end

return sources
