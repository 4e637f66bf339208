-- lua-cjson: encode, decode and null. Each setting is a function that returns its value, after changing
-- it if one is given. `new` makes a copy of the package with settings of its own.
local decode = require('cjson.decode')
local encode = require('cjson.encode')

local null = newproxy(true)
getmetatable(null).__tostring = function()
  return 'userdata: NULL'
end

local SWITCH = { [true] = true, [false] = false, on = true, off = false }

local function switch(value)
  if SWITCH[value] == nil then
    error(("invalid option '%s'"):format(tostring(value)), 3)
  end
  return SWITCH[value]
end

local function integer(lowest, highest)
  return function(value)
    if type(value) ~= 'number' or not (value >= lowest and value <= highest) then
      error(('expected integer between %d and %d'):format(lowest, highest), 3)
    end
    return math.floor(value)
  end
end

local function switch_or_null(value)
  return value == 'null' and value or switch(value)
end

-- For each setting's function, the name, default and check of each of its arguments.
local SETTINGS = {
  decode_invalid_numbers = { { 'decode_invalid_numbers', true, switch } },
  decode_max_depth = { { 'decode_max_depth', 1000, integer(1, 2 ^ 31 - 1) } },
  encode_invalid_numbers = { { 'encode_invalid_numbers', false, switch_or_null } },
  encode_keep_buffer = { { 'encode_keep_buffer', true, switch } },
  encode_max_depth = { { 'encode_max_depth', 1000, integer(1, 2 ^ 31 - 1) } },
  encode_number_precision = { { 'precision', 14, integer(1, 17) } },
  encode_sparse_array = {
    { 'sparse_convert', false, switch },
    { 'sparse_ratio', 2, integer(0, 2 ^ 31 - 1) },
    { 'sparse_safe', 10, integer(0, 2 ^ 31 - 1) },
  },
}

local function accessor(settings, fields)
  for _, field in ipairs(fields) do
    settings[field[1]] = field[2]
  end
  return function(...)
    local values = { ... }
    for i, field in ipairs(fields) do
      if values[i] ~= nil then
        settings[field[1]] = field[3](values[i])
      end
      values[i] = settings[field[1]]
    end
    return unpack(values, 1, #fields)
  end
end

local function new()
  local cjson, settings =
    { _NAME = 'cjson', _VERSION = '2.1.0', null = null, new = new }, { null = null }
  for name, fields in pairs(SETTINGS) do
    cjson[name] = accessor(settings, fields)
  end
  function cjson.encode(value)
    settings.number_format = '%.' .. settings.precision .. 'g'
    return encode(value, settings)
  end
  function cjson.decode(text)
    return (decode(text, settings))
  end
  return cjson
end

return new()
