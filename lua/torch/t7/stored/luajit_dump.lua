-- Parses the bytecode of LuaJIT 2.0 and 2.1 into prototypes, which source.lua describes.
local Cursor = require('torch.t7.stored.cursor')
local bit = require('bit')

local expect, double, band = Cursor.expect, Cursor.double, bit.band

local BIG_ENDIAN, STRIPPED, TWO_SLOT_FRAMES, FIRST_UNKNOWN_FLAG = 1, 2, 8, 16
local VARARG, CAPTURES_REGISTER = 2, 0x8000
local FIRST_STRING_KIND = 5

local function read_double(cursor)
  return double(cursor:varying(), cursor:varying())
end

local function read_entry(cursor)
  local kind = cursor:varying()
  if kind >= FIRST_STRING_KIND then
    return cursor:bytes(kind - FIRST_STRING_KIND)
  elseif kind == 4 then
    return read_double(cursor)
  elseif kind == 3 then
    return bit.tobit(cursor:varying())
  elseif kind > 0 then
    return kind == 2
  end
end

-- The constant part of a table constructor. Its list starts at index 0.
local function read_template(cursor)
  local length, count = cursor:varying(), cursor:varying()
  local list = cursor:list(0, length, read_entry)
  local keys_and_values = cursor:list(1, 2 * count, read_entry)
  return { list = list, length = length - 1, keys_and_values = keys_and_values, count = count }
end

-- A string, a template, an inner prototype, or the source of one of the FFI's numbers.
local function read_object(cursor, waiting)
  local kind = cursor:varying()
  if kind >= FIRST_STRING_KIND then
    return cursor:bytes(kind - FIRST_STRING_KIND)
  elseif kind == 0 then
    return expect(table.remove(waiting))
  elseif kind == 1 then
    return read_template(cursor)
  elseif kind == 4 then
    local real, imaginary = read_double(cursor), read_double(cursor)
    expect(real == 0 and math.abs(imaginary) < math.huge)
    return { literal = ('(%.17gi)'):format(imaginary) }
  end
  local low, high = bit.tohex(cursor:varying()), bit.tohex(cursor:varying())
  return { literal = '0x' .. high .. low .. (kind == 2 and 'LL' or 'ULL') }
end

local function read_number(cursor)
  local first = cursor:varying()
  local low = math.floor(first / 2)
  return first % 2 == 1 and double(low, cursor:varying()) or bit.tobit(low)
end

local function read_capture(cursor)
  local reference = cursor:integer(2)
  if reference >= CAPTURES_REGISTER then
    return { register = reference % 256 }
  end
  return { upvalue = reference }
end

local function read_prototype(cursor, stripped, waiting)
  local vararg, parameters = band(cursor:byte(), VARARG) ~= 0, cursor:byte()
  local frame, upvalues = cursor:byte(), cursor:byte()
  local objects, numbers, length = cursor:varying(), cursor:varying(), cursor:varying()
  local debug_size = stripped and 0 or cursor:varying()
  local first_line = debug_size > 0 and cursor:varying() or 0
  local lines = debug_size > 0 and cursor:varying() or 0
  local proto = { vararg = vararg, parameters = parameters, frame = frame, code_at = cursor.at }
  proto.code = cursor:list(1, length, Cursor.integer, 4)
  proto.captures = cursor:list(1, upvalues, read_capture)
  proto.objects, proto.children = cursor:list(1, objects, read_object, waiting), {}
  for _, object in ipairs(proto.objects) do
    proto.children[#proto.children + 1] = type(object) == 'table' and object.code and object or nil
  end
  proto.constants = cursor:list(0, numbers, read_number)
  expect(cursor.at + debug_size == cursor.stop)
  proto.lines, proto.names = {}, {}
  if debug_size > 0 then
    local width = lines < 2 ^ 8 and 1 or lines < 2 ^ 16 and 2 or 4
    for pc = 1, length do
      proto.lines[pc] = first_line + cursor:integer(width)
    end
    proto.names = cursor:list(1, upvalues, Cursor.terminated)
  end
  return proto
end

-- Returns the outermost prototype, and a list of them all.
return function(text)
  local cursor, waiting, all = Cursor.new(text), {}, {}
  cursor:skip(3)
  local version, flags = cursor:byte(), cursor:varying()
  if version ~= 1 and version ~= 2 or flags >= FIRST_UNKNOWN_FLAG then
    error('it was saved by an unknown version of LuaJIT', 0)
  elseif band(flags, BIG_ENDIAN) ~= 0 then
    error('it was saved on a big-endian machine', 0)
  end
  local stripped = band(flags, STRIPPED) ~= 0
  local origin = stripped and '' or cursor:bytes(cursor:varying())
  local size = cursor:varying()
  while size > 0 do
    expect(size <= #text - cursor.at)
    cursor.stop = cursor.at + size
    local proto = read_prototype(cursor, stripped, waiting)
    proto.dialect, proto.origin = version == 1 and 'LuaJIT 2.0' or 'LuaJIT 2.1', origin
    proto.first_argument = band(flags, TWO_SLOT_FRAMES) ~= 0 and 2 or 1
    waiting[#waiting + 1], all[#all + 1] = proto, proto
    cursor.at, cursor.stop = cursor.stop, #text
    size = cursor:varying()
  end
  expect(#waiting == 1)
  return waiting[1], all
end
