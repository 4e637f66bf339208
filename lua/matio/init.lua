-- MATLAB's .mat files. Set `use_lua_strings` to get text as strings and not as CharTensors, and
-- `compression` to `matio.ffi.COMPRESSION_NONE` to save without it.
local datafiles = require('luatorch.bridge.datafiles')
local host = require('luatorch.bridge.host')
local raise = require('luatorch.errors').raise

local service = host.import('matlab')

local matio = { use_lua_strings = false, ffi = { COMPRESSION_NONE = 0, COMPRESSION_ZLIB = 1 } }
matio.compression = matio.ffi.COMPRESSION_ZLIB

-- matio.load(filename [, name or names])
-- The variable of that name, or a table of those in the list, or of all. A struct is a table, an
-- array of structs a list of rows, and a cell array one list. An empty array is nil.
function matio.load(filename, names)
  datafiles.name('matio.load', filename)
  local list = type(names) == 'table' and names or { names }
  local variables = service.load(filename, matio.use_lua_strings == true, unpack(list))
  if type(names) == 'string' then
    return variables[names]
  end
  return variables
end

local function checked(value, name, ancestors)
  local kind = type(value)
  if torch.isTensor(value) then
    return datafiles.tensor('matio.save', value)
  elseif kind == 'number' or kind == 'string' or kind == 'boolean' then
    return value
  elseif kind ~= 'table' or ancestors[value] then
    local what = kind == 'table' and 'contains itself' or 'is a ' .. torch.type(value)
    raise("matio.save: '%s' %s", name, what)
  end
  local copy = {}
  ancestors[value] = true
  for key, field in pairs(value) do
    copy[key] = checked(field, tostring(key), ancestors)
  end
  ancestors[value] = nil
  return copy
end

-- matio.save(filename, tensor or variables)
-- Saves a tensor as the variable x, or a table of tensors, numbers, strings, booleans and tables.
function matio.save(filename, variables)
  if torch.isTensor(variables) then
    variables = { x = variables }
  elseif type(variables) ~= 'table' then
    raise('matio.save: only tensor or table of tensors supported! (got %s)', torch.type(variables))
  end
  local compress = matio.compression ~= matio.ffi.COMPRESSION_NONE
  service.save(
    datafiles.name('matio.save', filename),
    checked(variables, 'variables', {}),
    compress
  )
end

return matio
