-- The part of dok that old functions use to read their arguments and explain them.
local colors = require('sys.colors')

local dok = {}
_G.dok = dok

local RULE = ('+'):rep(69)

local function describe(parameter, is_named)
  local text = (is_named and parameter.arg .. ' = ' or '') .. tostring(parameter.type)
  text = ('%-40s-- %s'):format(
    '    ' .. (parameter.req and text or '[' .. text .. ']'),
    parameter.help or ''
  )
  if is_named and parameter.default ~= nil then
    return text .. '  [default = ' .. tostring(parameter.default) .. ']'
  elseif is_named and parameter.defaulta then
    return text .. '  [default == ' .. parameter.defaulta .. ']'
  end
  return text
end

-- The help text of a function. Each parameter is a table with `type` and `help`, and optionally
-- `arg`, `req`, `default` and `defaulta`. A string among them starts another overload.
function dok.usage(name, description, example, ...)
  local parameters = { ... }
  local is_named = type(parameters[1]) == 'table' and parameters[1].arg ~= nil
  local opening, closing = name .. (is_named and '{' or '('), is_named and '}' or ')'
  local lines = { RULE, colors.Magenta .. name .. colors.none, '' }
  lines[#lines + 1] = description and description .. '\n'
  lines[#lines + 1] = colors.blue .. '> ' .. colors.none .. 'usage:'
  lines[#lines + 1] = colors.cyan .. opening
  for _, parameter in ipairs(parameters) do
    lines[#lines + 1] = type(parameter) == 'table' and describe(parameter, is_named)
      or closing .. '\n' .. opening
  end
  lines[#lines + 1] = closing
  local shown = example and '\n' .. colors.cyan .. example .. colors.none .. '\n' or ''
  lines[#lines + 1] = colors.none .. shown .. RULE
  return table.concat(lines, '\n')
end

function dok.error(message, domain)
  error(
    colors.Red .. (domain and '<' .. domain .. '> ' or '') .. tostring(message) .. colors.none,
    2
  )
end

local function is_by_name(arguments)
  local first = arguments[1]
  return #arguments == 1 and type(first) == 'table' and not torch.typename(first) and #first == 0
end

-- Reads arguments given in order, or by name in one table. Returns a table that holds them by name
-- and by position.
function dok.read_arguments(arguments, name, description, ...)
  local parameters = { ... }
  local named = is_by_name(arguments) and arguments[1]
  local values = { usage = dok.usage(name, description, nil, ...) }
  for position, parameter in ipairs(parameters) do
    local value = arguments[position]
    if named then
      value = named[parameter.arg]
    end
    if value == nil and parameter.req then
      print(values.usage)
      error(('%s: missing argument: %s'):format(name, parameter.arg), 4)
    elseif value == nil then
      value = parameter.default
    end
    if value == nil and parameter.defaulta then
      value = values[parameter.defaulta]
    end
    values[parameter.arg], values[position] = value, value
  end
  return values
end

-- Torch7 returns as many arguments as the length of their table, which may stop at a nil one. That
-- depends on how the table grew. Numbers stand in for the names here, whose hashes vary between runs.
local function count_returned(values, count)
  local grown = {}
  for position = 1, count do
    grown[position + 0.5] = values[position]
    grown[position] = values[position]
  end
  grown[0.5] = values.usage
  return #grown
end

-- That table, and then the arguments. As in Torch7, those after a nil one may be dropped.
function dok.unpack(arguments, name, description, ...)
  local values = dok.read_arguments(arguments, name, description, ...)
  return values, unpack(values, 1, count_returned(values, select('#', ...)))
end

return dok
