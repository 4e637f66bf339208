-- Writes JSON as lua-cjson does. It is a function of a value and the settings.
local ESCAPES = {
  ['"'] = '\\"',
  ['\\'] = '\\\\',
  ['/'] = '\\/',
  ['\b'] = '\\b',
  ['\f'] = '\\f',
  ['\n'] = '\\n',
  ['\r'] = '\\r',
  ['\t'] = '\\t',
  ['\127'] = '\\u007f',
}
for code = 0, 31 do
  ESCAPES[string.char(code)] = ESCAPES[string.char(code)] or ('\\u%04x'):format(code)
end

local function refuse(value, reason)
  error(('Cannot serialise %s: %s'):format(type(value), reason), 0)
end

local function quoted(text)
  return '"' .. text:gsub('[%z\1-\31"\\/\127]', ESCAPES) .. '"'
end

local function number(value, settings)
  if value - value ~= 0 and settings.encode_invalid_numbers ~= true then
    return settings.encode_invalid_numbers or refuse(value, 'must not be NaN or Inf')
  end
  return settings.number_format:format(value)
end

-- The largest key of a table that is written as an array, or else 0.
local function array_length(object, settings)
  local largest, count = 0, 0
  for key in next, object do
    if type(key) ~= 'number' or key < 1 or key % 1 ~= 0 then
      return 0
    end
    largest, count = math.max(largest, key), count + 1
  end
  local ratio = settings.sparse_ratio
  if ratio > 0 and largest > count * ratio and largest > settings.sparse_safe then
    return settings.sparse_convert and 0 or refuse(object, 'excessively sparse array')
  end
  return largest
end

local function key_text(key, settings)
  if type(key) == 'number' then
    return '"' .. number(key, settings) .. '"'
  end
  return type(key) == 'string' and quoted(key)
    or refuse(key, 'table key must be a number or string')
end

local write

local function write_table(buffer, object, settings, depth)
  if depth > settings.encode_max_depth then
    error(('Cannot serialise, excessive nesting (%d)'):format(depth), 0)
  end
  local length = array_length(object, settings)
  if length > 0 then
    for i = 1, length do
      write(buffer:put(i == 1 and '[' or ','), rawget(object, i), settings, depth)
    end
    return buffer:put(']')
  end
  local separator = ''
  buffer:put('{')
  for key, value in next, object do
    write(buffer:put(separator, key_text(key, settings), ':'), value, settings, depth)
    separator = ','
  end
  return buffer:put('}')
end

function write(buffer, value, settings, depth)
  local kind = type(value)
  if kind == 'table' then
    return write_table(buffer, value, settings, depth + 1)
  elseif kind == 'string' then
    return buffer:put(quoted(value))
  elseif kind == 'number' then
    return buffer:put(number(value, settings))
  elseif kind == 'boolean' then
    return buffer:put(tostring(value))
  elseif kind ~= 'nil' and not rawequal(value, settings.null) then
    refuse(value, 'type not supported')
  end
  return buffer:put('null')
end

return function(value, settings)
  return write(require('string.buffer').new(), value, settings, 0):tostring()
end
