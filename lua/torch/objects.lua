-- The functions of `torch` that work on classes and on objects of any class.
local ffi = require('ffi')
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local support = require('luatorch.ffi.support')
local raise = require('luatorch.errors').raise

local metatables, metatable_of = class.metatables, debug.getmetatable
local free = require('luatorch.ffi.native').bind('user_free')

-- torch.class(name [, parentName] [, module])
-- Defines a class, and returns it and its parent. The constructor, which calls `__init`, goes into
-- `module`, or where the name says: 'nn.Foo' into nn.
torch.class = class.define

-- Makes a class from its parts, and returns its metatable. torch.class is the usual way.
torch.newmetatable = class.newmetatable

-- The name of the object's class, or nil if it has none.
torch.typename = class.typename

-- The name of the object's class, or else its Lua type.
torch.type = class.type

-- Whether the object is of the class `wanted`, or of one derived from it. `wanted` is a class, or a
-- pattern that must match a whole class name.
torch.isTypeOf = class.isTypeOf

-- The name of the class that has this metatable, or nil.
torch.metatype = class.metatype

-- torch.Allocator()
-- Exists for scripts that name it. Only C code makes objects of this class, and none does here.
class.newmetatable('torch.Allocator', nil, function()
  raise('no constructor available')
end)

-- The metatable of the class with this name, or nil.
function torch.getmetatable(name)
  return metatables[name]
end

-- A function that makes an empty object of the named class, without calling `__init`.
function torch.factory(name)
  return metatables[name] and rawget(metatables[name], '__factory')
end

-- The table that constructs objects of the named class, such as torch.FloatTensor.
function torch.getconstructortable(name)
  return metatables[name] and rawget(metatables[name], '__constructor')
end

-- Makes a table an object of the named class, and returns it.
function torch.setmetatable(object, name)
  if type(object) ~= 'table' then
    raise("bad argument #1 to 'setmetatable' (table expected, got %s)", type(object))
  elseif not metatables[name] then
    raise('unknown typename %s', tostring(name))
  end
  debug.setmetatable(object, nil) -- even a protected one
  return class.instance(object, metatables[name])
end

-- The `__version` of the object's class, which is saved with the object.
function torch.version(object)
  return class.typename(object) and rawget(metatable_of(object), '__version')
end

-- Whether the value is a tensor of any type.
function torch.isTensor(object)
  return support.AnyTensor[metatable_of(object)] == true
end

-- Whether the value is a storage of any type.
function torch.isStorage(object)
  return support.AnyStorage[metatable_of(object)] == true
end

-- The object's address, as a number that identifies it.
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

-- Whether two values are the same object. Their contents are not compared.
function torch.isequal(a, b)
  return rawequal(a, b)
    or type(a) == 'userdata' and type(b) == 'userdata' and torch.pointer(a) == torch.pointer(b)
end

-- The tensor, storage or generator of the class `name` at an address. It takes over one `retain`,
-- as when an object is handed from one thread to another.
function torch.pushudata(pointer, name)
  local object = handles.adopt(handles.address_of(pointer))
  if class.typename(object) ~= name then
    raise(
      'pushudata: expected the address of a %s, got that of a %s',
      tostring(name),
      class.type(object)
    )
  end
  free(object)
  return object
end

local function check_has_environment(name, object)
  if type(object) ~= 'userdata' and type(object) ~= 'function' then
    raise("bad argument #1 to '%s' (function or userdata expected, got %s)", name, type(object))
  end
end

-- The table attached to a userdata, or the environment of a function.
function torch.getenv(object)
  check_has_environment('getenv', object)
  if type(object) == 'userdata' and debug.getfenv(object) == _G then
    debug.setfenv(object, {})
  end
  return debug.getfenv(object)
end

-- Attaches a table to a userdata, or sets the environment of a function.
function torch.setenv(object, environment)
  check_has_environment('setenv', object)
  debug.setfenv(object, environment)
end

-- torch.data(object [, asInteger])
-- torch.cdata(object [, asInteger])
-- An FFI pointer to the first element (data) or to the header (cdata) of a tensor or storage.
for _, name in ipairs({ 'data', 'cdata' }) do
  torch[name] = function(object, as_integer)
    if not (torch.isTensor(object) or torch.isStorage(object)) then
      raise('%s: expected a tensor or a storage, got %s', name, class.type(object))
    end
    local pointer = object[name](object)
    return as_integer and ffi.cast('intptr_t', pointer) or pointer
  end
end
