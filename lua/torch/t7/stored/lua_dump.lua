-- Parses the bytecode of Lua 5.1 and 5.2 into prototypes, which source.lua describes.
local Cursor = require('torch.t7.stored.cursor')

local expect, floor = Cursor.expect, math.floor

local DEEPEST = 200
local BOOLEAN, NUMBER, STRING = 1, 3, 4
local NEEDS_ARG = 4 -- among the bits that say how a function of 5.1 takes `...`
local MOVE, GETUPVAL, SETLIST, CLOSURE = 0, 4, 34, 36 -- in 5.1

local function counted(cursor, first, read, argument)
  return cursor:list(first, cursor:integer(4), read, argument)
end

local function read_string(cursor)
  return cursor:bytes(cursor:integer(cursor.size_width)):sub(1, -2)
end

local function read_constant(cursor)
  local kind = cursor:byte()
  if kind == STRING then
    return read_string(cursor)
  elseif kind == NUMBER then
    return Cursor.double(cursor:integer(4), cursor:integer(4))
  elseif kind == BOOLEAN then
    return cursor:byte() ~= 0
  end
  expect(kind == 0)
end

local function read_capture(cursor)
  local is_register, index = cursor:byte() ~= 0, cursor:byte()
  return is_register and { register = index } or { upvalue = index }
end

local function skip_local(cursor)
  read_string(cursor)
  cursor:skip(8)
end

-- In 5.1, the words after a CLOSURE say what it captures, and one after a SETLIST may be a number.
local function find_captures(proto)
  local code, pc = proto.code, 1
  while code[pc] do
    local op, operands = code[pc] % 64, floor(code[pc] / 2 ^ 14)
    pc = pc + (op == SETLIST and operands % 512 == 0 and 2 or 1)
    local captures = op == CLOSURE and expect(proto.children[operands + 1]).captures or {}
    for i = 1, #captures do
      local kind, index = expect(code[pc]) % 64, floor(code[pc] / 2 ^ 23)
      expect(kind == MOVE or kind == GETUPVAL)
      captures[i], pc = kind == MOVE and { register = index } or { upvalue = index }, pc + 1
    end
  end
end

local function read_prototype(cursor, depth)
  expect(depth < DEEPEST)
  local is_51 = cursor.dialect == 'Lua 5.1'
  local proto = { dialect = cursor.dialect, origin = is_51 and read_string(cursor), captures = {} }
  cursor:skip(8)
  for i = 1, is_51 and cursor:byte() or 0 do
    proto.captures[i] = {}
  end
  proto.parameters = cursor:byte()
  local vararg = cursor:byte()
  proto.vararg, proto.needs_arg, proto.frame = vararg > 0, vararg >= NEEDS_ARG, cursor:byte()
  proto.code = counted(cursor, 1, Cursor.integer, 4)
  proto.constant_count = cursor:integer(4)
  proto.constants = cursor:list(0, proto.constant_count, read_constant)
  proto.children = counted(cursor, 1, read_prototype, depth + 1)
  if is_51 then
    find_captures(proto)
  else
    proto.captures, proto.origin = counted(cursor, 1, read_capture), read_string(cursor)
  end
  proto.lines = counted(cursor, 1, Cursor.integer, 4)
  counted(cursor, 1, skip_local)
  proto.names = counted(cursor, 1, read_string)
  return proto
end

-- Returns the outermost prototype.
return function(text)
  local cursor = Cursor.new(text)
  cursor:skip(4)
  local version = cursor:byte()
  cursor.dialect = ('Lua %d.%d'):format(floor(version / 16), version % 16)
  if version ~= 0x51 and version ~= 0x52 then
    error(('it was saved by %s, and only 5.1, 5.2 and LuaJIT are read'):format(cursor.dialect), 0)
  end
  -- The format, the byte order, the sizes of four types, and whether numbers are integers.
  local size_width = cursor:bytes(7):match('^%z\1\4([\4\8])\4\8%z$')
  if not size_width then
    error(('it was saved by a %s of an unusual build'):format(cursor.dialect), 0)
  end
  cursor.size_width = size_width:byte()
  cursor:skip(version == 0x52 and 6 or 0)
  return read_prototype(cursor, 1)
end
