-- What Python does to Lua values, by the names that luatorch/_lua/bridge.py asks for.
local class = require('luatorch.class')
local models = require('luatorch.bridge.models')
local script = require('luatorch.bridge.script')

local metatable_of = debug.getmetatable

local operations = { execute = script.execute, evaluate = script.evaluate, tostring = tostring }

operations.call, operations.layers = models.call, models.layers

function operations.collect()
  collectgarbage()
end

function operations.require(name)
  return (require(name))
end

function operations.get(object, key)
  return object[key]
end

function operations.set(object, key, value)
  object[key] = value
end

function operations.length(object)
  return #(models.layers(object) or object)
end

function operations.slice(object, first, last)
  local values = {}
  for i = first, last do
    values[i - first + 1] = object[i]
  end
  return unpack(values, 1, last - first + 1)
end

-- A list of keys and values in turn.
function operations.entries(object)
  local entries, count = {}, 0
  for key, value in pairs(object) do
    entries[count + 1], entries[count + 2], count = key, value, count + 2
  end
  return entries
end

-- Neither a class nor an object of one.
function operations.is_plain_table(value)
  return type(value) == 'table'
    and not class.metatype(value)
    and not class.metatype(getmetatable(value))
end

function operations.label(value)
  return models.printed(value) or ('<Lua %s at %p>'):format(class.type(value), value)
end

local function is_package(object)
  for _, loaded in next, package.loaded do
    if rawequal(loaded, object) then
      return true
    end
  end
  return false
end

-- Whether Lua code would call `object[name]`, which is the function `value`, with a colon.
local function is_method(object, name, value)
  local metatable = metatable_of(object)
  if type(object) ~= 'table' then
    return true
  elseif class.metatype(object) or name == 'new' and class.typename(object) then
    return false
  elseif class.metatype(metatable) then
    return type(metatable[name]) == 'function' or debug.getlocal(value, 1) == 'self'
  elseif class.metatype(getmetatable(object)) or is_package(object) then
    return false
  end
  local inherited = rawget(object, name) == nil and type(rawget(metatable, '__index')) == 'table'
  return inherited or debug.getlocal(value, 1) == 'self'
end

-- A field, and whether it is a method.
function operations.attribute(object, name)
  if type(object) ~= 'table' and not metatable_of(object) then
    return nil, false
  end
  local value = object[name]
  return value, type(value) == 'function' and is_method(object, name, value)
end

function operations.field_names(object)
  return table.concat(require('luatorch.bridge.fields').names(object), ' ')
end

return operations
