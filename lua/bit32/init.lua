-- Lua 5.2's bit32. Unlike LuaJIT's `bit`, results are unsigned, and shifts may be negative or long.
local bit = require('bit')

local bit32 = {}

local RANGE = 2 ^ 32

-- `level` is that of the caller to blame.
local function integer(value, level)
  local number = tonumber(value)
  if not number then
    error(
      ('bad argument to a bit32 function (number expected, got %s)'):format(type(value)),
      level or 3
    )
  end
  return math.floor(number)
end

local function word(value)
  return integer(value, 4) % RANGE
end

for name, identity in pairs({ band = -1, bor = 0, bxor = 0 }) do
  -- The bitwise and, or, or exclusive or of all its arguments.
  bit32[name] = function(...)
    local result = identity
    for i = 1, select('#', ...) do
      result = bit[name](result, word((select(i, ...))))
    end
    return result % RANGE
  end
end

-- Whether the arguments have a bit in common.
function bit32.btest(...)
  return bit32.band(...) ~= 0
end

-- x with every bit flipped.
function bit32.bnot(x)
  return RANGE - 1 - word(x)
end

local function shifted_left(x, count)
  if math.abs(count) >= 32 then
    return 0
  end
  return (count < 0 and bit.rshift(x, -count) or bit.lshift(x, count)) % RANGE
end

-- x shifted left, or right if the count is negative.
function bit32.lshift(x, count)
  return shifted_left(word(x), integer(count))
end

-- x shifted right, with zeros coming in.
function bit32.rshift(x, count)
  return shifted_left(word(x), -integer(count))
end

-- x shifted right, with copies of its top bit coming in.
function bit32.arshift(x, count)
  x, count = word(x), integer(count)
  return count < 0 and shifted_left(x, -count) or bit.arshift(x, math.min(count, 31)) % RANGE
end

-- x rotated left.
function bit32.lrotate(x, count)
  return bit.rol(word(x), integer(count) % 32) % RANGE
end

-- x rotated right.
function bit32.rrotate(x, count)
  return bit.ror(word(x), integer(count) % 32) % RANGE
end

-- The value of a field's lowest bit, and how many values the field can have.
local function field_of(first, width)
  first, width = integer(first, 4), integer(width or 1, 4)
  local problem = first < 0 and 'field cannot be negative'
    or width < 1 and 'width must be positive'
    or first + width > 32 and 'trying to access non-existent bits'
  if problem then
    error(problem, 3)
  end
  return 2 ^ first, 2 ^ width
end

-- The `width` (1) bits of x from bit `first` up, where the lowest is 0.
function bit32.extract(x, first, width)
  local unit, values = field_of(first, width)
  return math.floor(word(x) / unit) % values
end

-- x with `value` in those bits.
function bit32.replace(x, value, first, width)
  local unit, values = field_of(first, width)
  return word(x) + (word(value) % values - bit32.extract(x, first, width)) * unit
end

return bit32
