-- Questions about a value's type.
local types = {}

local function metafield(value, name)
  local meta = getmetatable(value)
  return type(meta) == 'table' and meta[name] or nil
end

-- Like `type`, but a file is 'file' and an object has the name of its class.
function types.type(value)
  local kind = type(value)
  if io.type(value) then
    return 'file'
  elseif (kind == 'table' or kind == 'userdata') and getmetatable(value) then
    return metafield(value, '_name') or 'unknown ' .. kind
  end
  return kind
end

-- `wanted` is a type's name or a metatable.
function types.is_type(value, wanted)
  return (type(wanted) == 'string' and type(value) or getmetatable(value)) == wanted
end

function types.is_callable(value)
  return type(value) == 'function' or metafield(value, '__call') ~= nil
end

function types.is_integer(number)
  return number % 1 == 0
end

for name, event in pairs({
  is_indexable = '__index',
  is_iterable = '__pairs',
  is_writeable = '__newindex',
}) do
  types[name] = function(value)
    return type(value) == 'table' or type(value) ~= 'string' and metafield(value, event) ~= nil
  end
end

-- Only a table or a string with something in it is not empty.
function types.is_empty(value, ignores_spaces)
  if type(value) == 'table' then
    return next(value) == nil
  end
  return type(value) ~= 'string' or not value:find(ignores_spaces and '%S' or '.')
end

-- A string is true if it is 'yes', 'y', 'true', 't', '1' or among `more_words`; a number, if not 0.
function types.to_bool(value, more_words, objects_count)
  if type(value) == 'string' then
    local words = { 'yes', 'y', 'true', 't', '1', unpack(more_words or {}) }
    return require('pl.tablex').find(words, value:lower()) ~= nil
  elseif type(value) == 'number' or type(value) == 'boolean' then
    return value and value ~= 0
  end
  return objects_count == true and value ~= nil and (type(value) ~= 'table' or next(value) ~= nil)
end

return types
