-- How the image functions read their arguments. `name` is the function's, for errors.
local raise = require('luatorch.errors').raise

local arguments = {}

local function describe(value)
  if torch.isTensor(value) then
    local sizes = value:dim() > 0 and table.concat(value:size():totable(), 'x') or '0'
    return ('a %s of size %s'):format(torch.type(value), sizes)
  end
  return type(value) == 'string' and ("'%s'"):format(value)
    or type(value) == 'number' and tostring(value)
    or torch.type(value)
end

function arguments.refuse(name, expected, value)
  raise('image.%s: expected %s, got %s', name, expected, describe(value))
end

function arguments.tensor(name, value, role)
  if not torch.isTensor(value) or value:dim() == 0 then
    arguments.refuse(name, 'a non-empty tensor as ' .. role, value)
  end
  return value
end

-- Checks an HxW or CxHxW tensor, and returns its height and width.
function arguments.picture(name, value)
  local dims = torch.isTensor(value) and value:dim()
  if dims ~= 2 and dims ~= 3 then
    arguments.refuse(name, 'an image of size HxW or CxHxW', value)
  end
  return value:size(dims - 1), value:size(dims)
end

-- A finite number, which may be written as a string.
function arguments.number(name, value, role)
  local number = tonumber(value)
  if not number or number - number ~= 0 then
    arguments.refuse(name, 'a number as ' .. role, value)
  end
  return number
end

-- A whole number of at least 1. A fraction is dropped.
function arguments.count(name, value, role)
  local count = math.floor(arguments.number(name, value, role))
  if count < 1 then
    arguments.refuse(name, 'at least 1 as ' .. role, value)
  end
  return count
end

function arguments.string(name, value, role)
  if type(value) ~= 'string' then
    arguments.refuse(name, 'a string as ' .. role, value)
  end
  return value
end

-- For `([dst,] src, ...)`: returns dst or nil, src, and the rest.
function arguments.result_first(...)
  if torch.isTensor((select(2, ...))) and torch.isTensor((...)) then
    return ...
  end
  return nil, ...
end

-- A table of arguments that were given either by name, or in the order of `names`.
function arguments.named(names, ...)
  local first = ...
  if select('#', ...) == 1 and type(first) == 'table' and first[1] == nil then
    return first
  end
  local values = {}
  for position, name in ipairs(names) do
    values[name] = (select(position, ...))
  end
  return values
end

-- A new tensor with the type and channels of `picture`.
function arguments.like(picture, height, width)
  return picture:dim() == 3 and picture.new(picture:size(1), height, width)
    or picture.new(height, width)
end

return arguments
