-- What tds.Vec and tds.Hash share. Programs tell them from tables by `type`, so each is a userdata,
-- and its environment table holds its contents.
local class = require('torch.class')
local raise = require('luatorch.errors').raise

local container = { contents = debug.getfenv }

local ELEMENT_TYPES = { ['nil'] = true, boolean = true, number = true, string = true }
local MOST_SHOWN = 20

-- The class's metatable, and a function that makes an empty container of it.
function container.define(name, empty_contents)
  local metatable
  local function new()
    local object = debug.setfenv(newproxy(), empty_contents())
    debug.setmetatable(object, metatable)
    return object
  end
  metatable = class.newmetatable(name, nil, nil, nil, new, {})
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

function container.has_only_number_keys(entries)
  for key in pairs(entries) do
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
