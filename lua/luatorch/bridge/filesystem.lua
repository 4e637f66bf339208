-- What `paths`, `lfs` and Penlight share: the calls of luatorch/_lua/services/filesystem.py, which is
-- imported on first use, and a few helpers over them.
local filesystem = {}

-- An argument that must be a name. The error goes to the caller of the function that checks.
function filesystem.checked(value, caller, position)
  if type(value) ~= 'string' and type(value) ~= 'number' then
    local problem = "bad argument #%d to '%s' (string expected, got %s)"
    error(problem:format(position or 1, caller, type(value)), 3)
  end
  return tostring(value)
end

-- The names in a folder, with '.' and '..'; or nil and the reason.
function filesystem.list(folder)
  local joined, reason = filesystem.entries(folder)
  if not joined then
    return nil, reason
  end
  local names = {}
  for name in joined:gmatch('([^/]+)/') do
    names[#names + 1] = name
  end
  return names
end

function filesystem.current()
  local folder, reason = filesystem.getcwdb()
  return folder or error('cannot find the current folder: ' .. reason, 2)
end

return setmetatable(filesystem, {
  __index = function(_, name)
    setmetatable(filesystem, { __index = require('luatorch.bridge.host').import('filesystem') })
    return filesystem[name]
  end,
})
