-- tds.Hash([table])
-- A map whose `#` is its number of entries. Nested tables become containers.
local container = require('tds.container')
local raise = require('luatorch.errors').raise

local contents, checked = container.contents, container.checked

local Hash, new = container.define('tds.Hash', function()
  return { entries = {}, size = 0 }
end)

local function checked_key(key)
  if key == nil then
    raise('hash index is nil')
  end
  return checked(key)
end

function Hash:__index(key)
  return contents(self).entries[checked_key(key)]
end

function Hash:__newindex(key, value)
  local state = contents(self)
  local old = state.entries[checked_key(key)]
  state.entries[key] = checked(value)
  state.size = state.size + (value == nil and 0 or 1) - (old == nil and 0 or 1)
end

function Hash:__len()
  return contents(self).size
end

function Hash:__pairs()
  return next, contents(self).entries, nil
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

return function(entries)
  if entries ~= nil and type(entries) ~= 'table' then
    raise('tds.Hash: expected a table or nothing, got %s', torch.type(entries))
  end
  local hash = new()
  for key, value in pairs(entries or {}) do
    hash[key] = container.converted(value)
  end
  return hash
end
