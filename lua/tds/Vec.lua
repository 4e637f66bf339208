-- tds.Vec([table | ...])
-- A list that counts from 1, and may hold nil. Nested tables become containers.
local container = require('tds.container')
local entries = require('tds.entries')
local raise = require('luatorch.errors').raise

local checked = container.checked

local Vec, new = container.define('tds.Vec')

local Items = {}

function Items:__index(key)
  local value = entries.get(self.map, key)
  return value == nil and key == 'size' and 0 or value
end

function Items:__newindex(key, value)
  entries.set(self.map, key, value)
end

-- The items by position, and their number as `size`. The userdata's environment serves as that view.
local function contents(vector)
  return setmetatable(debug.getfenv(vector), Items)
end

local function position(key, last)
  if type(key) ~= 'number' or key ~= key or key < 1 then
    raise('positive number expected as key, got %s', tostring(key))
  elseif key >= last + 1 then
    raise('index %.14g is out of bounds for a tds.Vec, where the last is %d', key, last)
  end
  return math.floor(key)
end

function Vec:__index(key)
  if type(key) == 'string' then
    return Vec[key] or raise("invalid key (number) or method name: '%s'", key)
  end
  return contents(self)[position(key, math.huge)]
end

function Vec:__newindex(key, value)
  local items, index = contents(self), position(key, math.huge)
  items[index] = checked(value)
  items.size = math.max(items.size, index)
end

function Vec:__len()
  return contents(self).size
end

local function next_item(items, index)
  if index < items.size then
    return index + 1, items[index + 1]
  end
end

function Vec:__pairs()
  return next_item, contents(self), 0
end
Vec.__ipairs = Vec.__pairs

function Vec:__tostring()
  return container.describe(self, function(label)
    return ('%5s'):format(label)
  end)
end

-- Cuts the list to `size` items, or fills it up with nil.
function Vec:resize(size)
  if type(size) ~= 'number' or size < 0 or size % 1 ~= 0 then
    raise('resize: the size must be a whole number from 0, got %s', tostring(size))
  end
  local items = contents(self)
  for i = size + 1, items.size do
    items[i] = nil
  end
  items.size = size
end

-- vec:insert([index,] value)
-- Adds an item, by default at the end.
function Vec:insert(...)
  local items = contents(self)
  local index, value = items.size + 1, ...
  if select('#', ...) > 1 then
    index, value = position((...), index), select(2, ...)
  end
  checked(value)
  for i = items.size, index, -1 do
    items[i + 1] = items[i]
  end
  items[index], items.size = value, items.size + 1
end

-- Takes out an item, by default the last.
function Vec:remove(index)
  local items = contents(self)
  for i = position(index or math.max(items.size, 1), items.size), items.size do
    items[i] = items[i + 1]
  end
  items.size = items.size - 1
end

-- Sorts in place. `before(a, b)` says whether a comes first.
function Vec:sort(before)
  if type(before) ~= 'function' then
    raise('sort: expected a Lua function that compares two items, got %s', type(before))
  end
  -- table.sort takes no nil, so it sorts the positions.
  local items, old, order = contents(self), {}, {}
  for i = 1, items.size do
    old[i], order[i] = items[i], i
  end
  table.sort(order, function(a, b)
    return before(old[a], old[b])
  end)
  for i, source in ipairs(order) do
    items[i] = old[source]
  end
end

-- The items from `first` to `last` as one string.
function Vec:concat(separator, first, last)
  local texts = {}
  for i = first or 1, last or #self do
    texts[#texts + 1] = tostring(self[position(i, #self)])
  end
  return table.concat(texts, separator)
end

-- The same as a CharStorage.
function Vec:concatstorage(...)
  return torch.CharStorage():string(self:concat(...))
end

function Vec:__write(file)
  file:writeLong(#self)
  for _, value in ipairs(self) do
    file:writeObject(value)
  end
end

function Vec:__read(file)
  for i = 1, container.read_count(self, file) do
    self[i] = file:readObject()
  end
end

return function(...)
  local vector, items = new(), { ... }
  if select('#', ...) == 1 and torch.type(...) == 'table' then
    items = ...
    if not container.has_only_number_keys(items) then
      raise('lua table with number keys expected')
    end
  else
    vector:resize(select('#', ...))
  end
  for index, value in pairs(items) do
    vector[index] = container.converted(value)
  end
  return vector
end
