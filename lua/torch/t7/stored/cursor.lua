-- A position in a function's bytecode, which raises rather than pass `stop`.
local ffi = require('ffi')

local byte, sub = string.byte, string.sub

local Cursor = {}
Cursor.__index = Cursor

-- Raises unless the bytecode meets a condition that all of a compiler's output meets.
function Cursor.expect(condition)
  return condition or error('its bytecode is damaged', 0)
end
local expect = Cursor.expect

function Cursor.new(text)
  return setmetatable({ text = text, at = 0, stop = #text }, Cursor)
end

function Cursor:skip(count)
  expect(count <= self.stop - self.at)
  self.at = self.at + count
end

function Cursor:bytes(count)
  self:skip(count)
  return sub(self.text, self.at - count + 1, self.at)
end

-- An unsigned number of so many bytes, the lowest first.
function Cursor:integer(width)
  self:skip(width)
  local value = 0
  for i = self.at, self.at - width + 1, -1 do
    value = value * 256 + byte(self.text, i)
  end
  return value
end

function Cursor:byte()
  self:skip(1)
  return byte(self.text, self.at)
end

-- An unsigned number in groups of seven bits.
function Cursor:varying()
  local value = 0
  for shift = 0, 28, 7 do
    local group = self:byte()
    value = value + group % 128 * 2 ^ shift
    if group < 128 then
      return value
    end
  end
  expect(false)
end

function Cursor:terminated()
  local length = expect(self.text:find('\0', self.at + 1, true)) - self.at
  return sub(self:bytes(length), 1, -2)
end

-- The results of `count` calls of `read(self, argument)`, which must move on, from index `first`.
function Cursor:list(first, count, read, argument)
  expect(count <= self.stop - self.at)
  local list = {}
  for i = first, first + count - 1 do
    list[i] = read(self, argument)
  end
  return list
end

local halves_type = ffi.typeof('union { uint32_t words[2]; double value; }')

-- LuaJIT keeps its other types in the bits of NaNs, so one from a file is never read as a number.
function Cursor.double(low, high)
  low, high = low % 2 ^ 32, high % 2 ^ 32
  if high % 2 ^ 31 * 2 ^ 32 + (low > 0 and 2 ^ 31 or 0) > 0x7ff00000 * 2 ^ 32 then
    return 0 / 0
  end
  local halves = halves_type()
  halves.words[0], halves.words[1] = low, high
  return halves.value
end

return Cursor
