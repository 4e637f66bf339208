-- Torch classes whose objects are Python's, for luatorch/_lua/classes.py.
local class = require('luatorch.class')
local registry = require('luatorch.bridge.registry')
local transfer = require('luatorch.bridge.transfer')
local raise = require('luatorch.errors').raise

local classes = {}

local function checked(metatable, name, method)
  return function(self, ...)
    if not (transfer.is_python_object(self) and class.isTypeOf(self, metatable)) then
      local expected, got = metatable.__typename, class.type(self)
      raise("bad argument #1 to '%s' (%s expected, got %s)", name, expected, got)
    end
    return method(self, ...)
  end
end

-- 'mylib.Counter' goes into the package mylib, which is made if need be, and 'Counter' into _G.
local function package_of(name)
  local prefix = name:match('^(.*)%.[^.]*$')
  if not prefix then
    return _G
  end
  local found = registry.package(prefix)
  if not prefix:find('.', 1, true) and rawget(_G, prefix) == nil then
    rawset(_G, prefix, found)
  end
  return found
end

function classes.define(spec)
  if class.metatables[spec.name] then
    raise('there is a class named %s already', spec.name)
  end
  local module = package_of(spec.name)
  local metatable =
    class.newmetatable(spec.name, spec.parent, spec.construct, nil, spec.factory, module)
  for name, method in pairs(spec.methods) do
    metatable[name] = checked(metatable, name, method)
    registry.implementations[metatable[name]] = method
  end
  registry.implementations[metatable] = spec.construct
  for name, func in pairs(spec.functions) do
    metatable[name] = func
  end
  metatable.__index__ = function(object, key)
    if metatable[key] ~= nil or not transfer.is_python_object(object) then
      return nil, false
    end
    return spec.get(object, key), true
  end
  metatable.__newindex__ = function(object, key, value)
    return transfer.is_python_object(object) and spec.set(object, key, value)
  end
  class.honour_index_handlers()
end

return classes
