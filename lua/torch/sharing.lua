-- The values that Lua states can share. Each stands for a native tensor or storage, and is found again
-- from that object's address and its own type name. A class joins in with two functions in its
-- metatable: `__native(value)` gives the object, and `__wrap(object)` a value for it.
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local providers = require('luatorch.providers')

local sharing = {}

-- The value's native object, or nil if it cannot be shared.
function sharing.native_of(value)
  if not class.typename(value) then
    return nil
  elseif torch.isTensor(value) or torch.isStorage(value) then
    return value
  end
  local native = rawget(debug.getmetatable(value), '__native')
  return native and native(value)
end

function sharing.adopt(address, name)
  if not class.metatables[name] then
    providers.load(name)
  end
  local object = handles.adopt(address)
  local wrap = rawget(class.metatables[name] or {}, '__wrap')
  return wrap and wrap(object) or object
end

return sharing
