-- tds.Hash([table])
-- A map whose `#` is its number of entries. Nested tables become containers.
local container = require('tds.container')
local entries = require('tds.entries')
local raise = require('luatorch.errors').raise

local map, checked = container.map, container.checked

local Hash, new = container.define('tds.Hash')

local function checked_key(key)
  if key == nil or type(key) == 'number' and key ~= key then
    raise('hash index is %s', key == nil and 'nil' or 'NaN')
  end
  return checked(key)
end

function Hash:__index(key)
  return entries.get(map(self), checked_key(key))
end

function Hash:__newindex(key, value)
  entries.set(map(self), checked_key(key), checked(value))
end

function Hash:__len()
  return entries.count(map(self))
end

function Hash:__pairs()
  return entries.next, map(self), nil
end

function Hash:__tostring()
  return container.describe(self, function(label, width)
    return label .. (' '):rep(width - #label)
  end)
end

function Hash:__write(file)
  file:writeLong(#self)
  for key, value in pairs(self) do
    file:writeObject(key)
    file:writeObject(value)
  end
end

function Hash:__read(file)
  for _ = 1, container.read_count(self, file) do
    local key = file:readObject()
    self[key] = file:readObject()
  end
end

return function(values)
  if values ~= nil and type(values) ~= 'table' then
    raise('tds.Hash: expected a table or nothing, got %s', torch.type(values))
  end
  local hash = new()
  for key, value in pairs(values or {}) do
    hash[key] = container.converted(value)
  end
  return hash
end
