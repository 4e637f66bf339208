-- The functions of `torch` that work on classes and on objects of any class.
local ffi = require('ffi')
local class = require('torch.class')
local handles = require('luatorch.handles')
local support = require('luatorch.support')
local raise = require('luatorch.errors').raise

local metatables, metatable_of = class.metatables, debug.getmetatable

torch.class = class.define
torch.newmetatable = class.newmetatable
torch.typename = class.typename
torch.type = class.type
torch.isTypeOf = class.isTypeOf
torch.metatype = class.metatype

-- Only C code makes objects of this class, and none does here.
class.newmetatable('torch.Allocator', nil, function()
  raise('no constructor available')
end)

function torch.getmetatable(name)
  return metatables[name]
end

function torch.factory(name)
  return metatables[name] and rawget(metatables[name], '__factory')
end

function torch.getconstructortable(name)
  return metatables[name] and rawget(metatables[name], '__constructor')
end

function torch.setmetatable(object, name)
  if type(object) ~= 'table' then
    raise("bad argument #1 to 'setmetatable' (table expected, got %s)", type(object))
  elseif not metatables[name] then
    raise('unknown typename %s', tostring(name))
  end
  debug.setmetatable(object, metatables[name])
  return object
end

function torch.version(object)
  return class.typename(object) and rawget(metatable_of(object), '__version')
end

function torch.isTensor(object)
  return support.AnyTensor[metatable_of(object)] == true
end

function torch.isStorage(object)
  return support.AnyStorage[metatable_of(object)] == true
end

function torch.pointer(object)
  local _, address = handles.identify(object)
  if address then
    return address
  elseif type(object) == 'cdata' then
    return handles.address_of(object)
  end
  address = tonumber(('%p'):format(object))
  if not address then
    raise('pointer: expected a Torch object, a table, a function or a string, got %s', type(object))
  end
  return address
end

function torch.isequal(a, b)
  return rawequal(a, b)
    or type(a) == 'userdata' and type(b) == 'userdata' and torch.pointer(a) == torch.pointer(b)
end

-- Takes over one `retain`, as when an object is handed from one thread to another.
function torch.pushudata(pointer, name)
  local object = handles.adopt(handles.address_of(pointer))
  if class.typename(object) ~= name then
    raise(
      'pushudata: expected the address of a %s, got that of a %s',
      tostring(name),
      class.type(object)
    )
  end
  require('luatorch.native').bind('user_free')(object)
  return object
end

local function check_has_environment(name, object)
  if type(object) ~= 'userdata' and type(object) ~= 'function' then
    raise("bad argument #1 to '%s' (function or userdata expected, got %s)", name, type(object))
  end
end

function torch.getenv(object)
  check_has_environment('getenv', object)
  if type(object) == 'userdata' and debug.getfenv(object) == _G then
    debug.setfenv(object, {})
  end
  return debug.getfenv(object)
end

function torch.setenv(object, environment)
  check_has_environment('setenv', object)
  debug.setfenv(object, environment)
end

for _, name in ipairs({ 'data', 'cdata' }) do
  torch[name] = function(object, as_integer)
    if not (torch.isTensor(object) or torch.isStorage(object)) then
      raise('%s: expected a tensor or a storage, got %s', name, class.type(object))
    end
    local pointer = object[name](object)
    return as_integer and ffi.cast('intptr_t', pointer) or pointer
  end
end
