-- What tds.Vec and tds.Hash share. Programs tell them from tables by `type`, so each is a userdata,
-- and its contents are native, so that threads can share them.
local class = require('luatorch.class')
local entries = require('tds.entries')
local raise = require('luatorch.errors').raise

local container = {}

local ELEMENT_TYPES = { ['nil'] = true, boolean = true, number = true, string = true }
local MOST_SHOWN = 20

-- The native entries of a container.
function container.map(object)
  return debug.getfenv(object).map
end

-- The class's metatable, and a function that makes an empty container of it.
function container.define(name)
  local metatable
  -- A container that is met twice is the same userdata.
  local by_address = setmetatable({}, { __mode = 'v' })
  local function wrap(map)
    local address = torch.pointer(map)
    local object = by_address[address] or debug.setfenv(newproxy(), { map = map })
    debug.setmetatable(object, metatable)
    by_address[address] = object
    return object
  end
  local function new()
    return wrap(entries.new())
  end
  metatable = class.newmetatable(name, nil, nil, nil, new, {})
  metatable.__native, metatable.__wrap = container.map, wrap
  metatable.__version, ELEMENT_TYPES[name] = 0, true
  return metatable, new
end

-- The value, if a container can hold it.
function container.checked(value)
  if ELEMENT_TYPES[class.type(value)] or torch.isTensor(value) or torch.isStorage(value) then
    return value
  end
  raise('unsupported key/value type <%s>: tds holds no Lua tables or objects', class.type(value))
end

function container.has_only_number_keys(values)
  for key in pairs(values) do
    if type(key) ~= 'number' then
      return false
    end
  end
  return true
end

-- The value, or for a plain table a container with the same entries.
function container.converted(value)
  if class.type(value) ~= 'table' then
    return value
  end
  return require(container.has_only_number_keys(value) and 'tds.Vec' or 'tds.Hash')(value)
end

function container.read_count(object, file)
  local count = file:readLong()
  return count >= 0 and count or raise('a %s cannot have %.0f entries', class.type(object), count)
end

-- The printed form. `align(label, width)` pads the text of a key.
function container.describe(object, align)
  local labels, values, width = {}, {}, 0
  for key, value in pairs(object) do
    if #labels == MOST_SHOWN then
      break
    end
    labels[#labels + 1], values[#values + 1] = tostring(key), tostring(value)
    width = math.max(width, #labels[#labels])
  end
  local lines = { ('%s[%d]{'):format(class.type(object), #object) }
  for i, label in ipairs(labels) do
    local head = align(label, width) .. ' : '
    lines[i + 1] = head .. values[i]:gsub('\n([^\n])', '\n' .. (' '):rep(#head) .. '%1')
  end
  if #object > MOST_SHOWN then
    lines[#lines + 1] = '...'
  end
  return table.concat(lines, '\n') .. '\n}'
end

return container
