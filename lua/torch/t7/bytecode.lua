-- LuaJIT 2.1 bytecode on its way into and out of files.
local ffi = require('ffi')
local bit = require('bit')

local bytecode = {}

local SIGNATURE = '\27LJ\2'
local BIG_ENDIAN, STRIPPED = 1, 2

-- A position in a dump, which raises rather than pass `stop`.
local Cursor = {}
Cursor.__index = Cursor

function Cursor:skip(count)
  assert(count <= self.stop - self.at)
  self.at = self.at + count
end

function Cursor:byte()
  self:skip(1)
  return self.text:byte(self.at)
end

-- An unsigned number in groups of seven bits.
function Cursor:number()
  local value = 0
  for shift = 0, 28, 7 do
    local byte = self:byte()
    value = value + byte % 128 * 2 ^ shift
    if byte < 128 then
      return value
    end
  end
  error('too long')
end

local function skip_numbers(cursor, count)
  for _ = 1, count do
    cursor:number()
  end
end

-- How many numbers follow each kind of constant that is not a string, in a table and outside one.
local ENTRY_NUMBERS, CONSTANT_NUMBERS = { [0] = 0, 0, 0, 1, 2 }, { [0] = 0, 0, 2, 2, 4 }
local TABLE_KIND, FIRST_STRING_KIND = 1, 5

local function skip_constant(cursor, numbers)
  local kind = cursor:number()
  if kind >= FIRST_STRING_KIND then
    cursor:skip(kind - FIRST_STRING_KIND)
  elseif kind == TABLE_KIND and numbers == CONSTANT_NUMBERS then
    for _ = 1, cursor:number() + 2 * cursor:number() do
      skip_constant(cursor, ENTRY_NUMBERS)
    end
  else
    skip_numbers(cursor, numbers[kind])
  end
end

-- Line numbers, then the upvalues' names, which are looked up when they are set.
local function skip_debug_part(cursor, size, instructions, lines, upvalues)
  assert(cursor.at + size == cursor.stop)
  if size > 0 then
    cursor:skip(instructions * (lines < 256 and 1 or lines < 65536 and 2 or 4))
    for _ = 0, upvalues do
      repeat
        local byte = cursor:byte()
      until byte == 0
    end
  end
end

-- Returns where the instructions of one function start, and how many there are.
local function scan_function(cursor, stripped)
  cursor:skip(3)
  local upvalues, constants, numbers = cursor:byte(), cursor:number(), cursor:number()
  local instructions, debug_size, lines = cursor:number(), stripped and 0 or cursor:number(), 0
  if debug_size > 0 then
    cursor:number()
    lines = cursor:number()
  end
  local first = cursor.at
  assert(instructions > 0 and lines < 2 ^ 31)
  cursor:skip(4 * instructions + 2 * upvalues)
  for _ = 1, constants do
    skip_constant(cursor, CONSTANT_NUMBERS)
  end
  for _ = 1, numbers do
    skip_numbers(cursor, cursor:number() % 2)
  end
  skip_debug_part(cursor, debug_size, instructions, lines, upvalues)
  return first, instructions
end

-- Calls `edit(instructions, count)` for each function of a dump, and returns the changed dump.
local function rewrite(text, edit)
  assert(text:sub(1, #SIGNATURE) == SIGNATURE)
  local cursor = setmetatable({ text = text, at = #SIGNATURE, stop = #text }, Cursor)
  local flags = cursor:number()
  local stripped = bit.band(flags, STRIPPED) ~= 0
  assert(bit.band(flags, BIG_ENDIAN) == 0)
  cursor:skip(stripped and 0 or cursor:number())
  local bytes = ffi.new('uint8_t[?]', #text)
  ffi.copy(bytes, text, #text)
  local length = cursor:number()
  while length > 0 do
    assert(length <= #text - cursor.at)
    cursor.stop = cursor.at + length
    local first, count = scan_function(cursor, stripped)
    edit(ffi.cast('lt_instruction *', bytes + first), count)
    cursor.at, cursor.stop = cursor.stop, #text
    length = cursor:number()
  end
  return ffi.string(bytes, #text)
end

ffi.cdef('typedef struct { uint8_t op, a, c, b; } lt_instruction;')

local MOV, LEN, POW, KPRI, TRUE = 18, 21, 37, 43, 2
-- KNIL, CALLM, CALL, VARG and FORI, which overwrite the registers from `a` up.
local OVERWRITES_RANGE = { [44] = true, [65] = true, [66] = true, [71] = true, [77] = true }

-- Here `#x` is compiled as `true^x` (luatorch/compat52/source.lua), which Torch7 cannot run. So in a file the
-- power is a length again, and the load of `true` is a move of its register to itself. No compiler
-- emits that, so it marks what `restore_powers` must undo.
local function restore_lengths(code, count)
  local holds_true = {} -- register -> the instruction that loaded it
  for i = 0, count - 1 do
    local instruction = code[i]
    local op, a = instruction.op, instruction.a
    local loader = op == POW and holds_true[instruction.b]
    if loader then
      holds_true[instruction.b] = nil
      loader.op, loader.c, instruction.op, instruction.b = MOV, loader.a, LEN, 0
    elseif OVERWRITES_RANGE[op] then
      for register in pairs(holds_true) do
        holds_true[register] = register < a and holds_true[register] or nil
      end
    end
    holds_true[a] = op == KPRI and instruction.c == TRUE and instruction or nil
  end
end

local function restore_powers(code, count)
  local marks = {}
  for i = 0, count - 1 do
    local instruction = code[i]
    if instruction.op == MOV and instruction.a == instruction.c then
      marks[#marks + 1] = instruction
    elseif instruction.op == LEN and marks[1] then
      local mark = table.remove(marks)
      mark.op, mark.c, instruction.op, instruction.b = KPRI, TRUE, POW, mark.a
    end
  end
end

-- The bytecode of a function, as Torch7 can run it too.
function bytecode.dump(callable)
  local ours = string.dump(callable)
  local portable = rewrite(ours, restore_lengths)
  return (portable == ours or rewrite(portable, restore_powers) == ours) and portable or ours
end

-- The function, or nil. LuaJIT trusts the sizes in a dump, so they are checked first. Whether the
-- instructions make sense is not, and only matters when the function is called.
function bytecode.load(text)
  local whole, ours = pcall(rewrite, text, restore_powers)
  return whole and load(ours, '=(stored function)', 'b') or nil
end

-- Why `load` refused.
function bytecode.explain(text)
  local lua, luajit = text:match('^\27Lua(.)'), text:match('^\27LJ(.)')
  local origin = lua and ('Lua %d.%d'):format(lua:byte() / 16, lua:byte() % 16)
    or luajit == '\1' and 'LuaJIT 2.0'
    or luajit
      and (luajit ~= '\2' or pcall(rewrite, text, restore_powers))
      and 'another LuaJIT 2.1'
  return origin and ('it was saved by %s, whose bytecode this Lua cannot load'):format(origin)
    or 'its bytecode is damaged'
end

return bytecode
