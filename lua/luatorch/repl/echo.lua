-- The text with which the REPL shows results. It is `print`'s, except that huge values are summarised.
local host = require('luatorch.bridge.host')
local pretty = require('luatorch.environment.pretty')

local echo = {}

local MOST_ECHOED, MOST_ENTRIES = 1000, 200 -- of a tensor's elements, and of a table's entries
local MOST_IN_SUMMARY, AT_EACH_END, LONGEST_TEXT = 60, 3, 60

local function corners(value)
  local sizes = torch.isTensor(value) and value:size():totable() or { value:size() }
  return ('%s\n[%s of size %s]\n'):format(
    host.import('interactive').corners(value),
    torch.type(value),
    table.concat(sizes, 'x')
  )
end

-- What is left of `room` after the entries that `print` would show. It stops counting below zero.
local function room_after(object, depth, room)
  for _, value in pairs(object) do
    room = room - 1
    if room < 0 then
      break
    elseif type(value) == 'table' and depth > 1 then
      room = room_after(value, depth - 1, room)
    end
  end
  return room
end

local function in_order(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  end
  return (type(a) == 'number' or type(a) == 'string') and a < b
end

local function sorted_keys(object)
  local keys = {}
  for key in pairs(object) do
    keys[#keys + 1] = key
  end
  table.sort(keys, in_order)
  return keys
end

local function count_of(object)
  local count = 0
  for _ in pairs(object) do
    count = count + 1
  end
  return count
end

local function entries(count)
  return count == 1 and '1 entry' or count .. ' entries'
end

-- One line about any value.
function echo.brief(value)
  if type(value) == 'string' then
    local start = value:sub(1, LONGEST_TEXT):gsub('%c', ' ')
    return pretty.field(#value > LONGEST_TEXT and start .. '...' or start)
  elseif type(value) ~= 'table' then
    return pretty.field(value)
  end
  return torch.typename(value) or ('{%s}'):format(entries(count_of(value)))
end

local function outline(object)
  local keys, lines = sorted_keys(object), { '{' }
  for i, key in ipairs(keys) do
    if #keys <= MOST_IN_SUMMARY or i <= AT_EACH_END or i > #keys - AT_EACH_END then
      lines[#lines + 1] = ('  %s : %s'):format(tostring(key), echo.brief(object[key]))
    elseif i == AT_EACH_END + 1 then
      lines[#lines + 1] = '  ...'
    end
  end
  lines[#lines + 1] = ('}\n[%s of %s]'):format(torch.type(object), entries(#keys))
  return table.concat(lines, '\n')
end

local function summary_of(value)
  if torch.isTensor(value) then
    return value:nElement() > MOST_ECHOED and corners(value)
  elseif torch.isStorage(value) then
    return value:size() > MOST_ECHOED and corners(value)
  end
  return pretty.expands(value)
    and room_after(value, pretty.depth, MOST_ENTRIES) < 0
    and outline(value)
end

local Verbatim = {
  __tostring = function(self)
    return self.text
  end,
}

function echo.format(...)
  local values, count = { ... }, select('#', ...)
  for i = 1, count do
    local text = summary_of(values[i])
    values[i] = text and setmetatable({ text = text }, Verbatim) or values[i]
  end
  return pretty.format(unpack(values, 1, count))
end

return echo
