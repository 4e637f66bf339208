-- Looks into values without running any metamethod, for completion and help.
local class = require('luatorch.class')

local metatable_of = debug.getmetatable

local fields = {}

-- The tables in which a field of `value` is looked for, in order.
local function chain(value)
  local tables, seen = {}, {}
  while value ~= nil and not seen[value] do
    seen[value] = true
    if type(value) == 'table' then
      tables[#tables + 1] = value
    end
    local metatable = metatable_of(value)
    local index = metatable and rawget(metatable, '__index')
    value = class.metatype(metatable) and metatable or type(index) == 'table' and index or nil
  end
  return tables
end

local function get(value, key)
  for _, source in ipairs(chain(value)) do
    if rawget(source, key) ~= nil then
      return rawget(source, key)
    end
  end
end

-- The value that a list of keys leads to from `root`, or nil.
function fields.follow(root, keys)
  for _, key in ipairs(keys) do
    root = get(root, key)
  end
  return root
end

-- The sorted names of the fields, or of those that are functions.
function fields.names(value, only_functions)
  local names, seen = {}, {}
  for _, source in ipairs(chain(value)) do
    for key, field in next, source do
      if type(key) == 'string' and not seen[key] and key:find('^[A-Za-z_][A-Za-z0-9_]*$') then
        seen[key] = true
        if not only_functions or type(field) == 'function' then
          names[#names + 1] = key
        end
      end
    end
  end
  table.sort(names)
  return names
end

return fields
