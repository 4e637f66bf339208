-- Formats values as `th` prints them, with tables expanded. Colours follow trepl.colors.
local colorize = require('trepl.colorize')
local colors = require('trepl.colors')
local order = require('luatorch.compat52.order')

local pretty = {}

-- How many levels of nested tables are shown.
pretty.depth = 5

local COLORS = {
  ['nil'] = 'Black',
  ['function'] = 'magenta',
  boolean = 'blue',
  cdata = 'red',
  number = 'cyan',
  string = 'none',
  thread = '_black',
  userdata = 'red',
}

local function summary(value)
  local name = torch.type(value):gsub('^torch%.', '')
  if torch.isStorage(value) then
    return name .. ' - size: ' .. value:size()
  elseif not torch.isTensor(value) then
    return tostring(value)
  elseif value:dim() == 0 then
    return name .. ' - empty'
  end
  return name .. ' - size: ' .. table.concat(value:size():totable(), 'x')
end

local function field(value)
  if type(value) == 'string' then
    return colorize.Black('"') .. colorize.green(value) .. colorize.Black('"')
  elseif type(value) == 'table' then
    return '{...}'
  end
  return colorize[COLORS[type(value)]](summary(value))
end
pretty.field = field

local function expand(lines, object, indent, depth)
  lines[#lines + 1] = indent .. '{'
  for key, value in order.pairs(object) do
    local label = indent .. '  ' .. tostring(key) .. ' : '
    if type(value) == 'table' and depth > 1 and next(value) ~= nil then
      lines[#lines + 1] = label
      expand(lines, value, indent .. '    ', depth - 1)
    else
      lines[#lines + 1] = label .. field(value)
    end
  end
  lines[#lines + 1] = indent .. '}'
  return lines
end

-- Whether the value is shown as its entries: a table that has no text of its own.
function pretty.expands(value)
  local meta = getmetatable(value)
  return type(value) == 'table'
    and pretty.depth > 0
    and not (type(meta) == 'table' and meta.__tostring)
end

-- The text of one value, and whether it takes lines of its own.
function pretty.value(value)
  local kind = type(value)
  if pretty.expands(value) then
    local lines = next(value) == nil and { '{}' } or expand({}, value, '', pretty.depth)
    return table.concat(lines, '\n'), true
  elseif kind == 'table' or kind == 'userdata' or kind == 'cdata' then
    return tostring(value), true
  end
  return colors[COLORS[kind]] .. tostring(value) .. colors.none, false
end

-- All that `print(...)` writes. As in Torch7, that is nothing when there are no arguments.
function pretty.format(...)
  local values, count, pieces = { ... }, select('#', ...), {}
  for i = 1, count do
    local text, is_block = pretty.value(values[i])
    pieces[i] = text .. (is_block and '\n' or i == count and '\t\n' or '\t')
  end
  return table.concat(pieces)
end

-- Prints values, with tables expanded to the depth that setprintlevel sets.
function pretty.print(...)
  io.write(pretty.format(...))
  io.flush()
end

return pretty
