-- Our own bytecode, in the form that Torch7 can run too, and back.
local ffi = require('ffi')
local parse = require('torch.t7.stored.luajit_dump')

local portable = {}

ffi.cdef('typedef struct { uint8_t op, a, c, b; } lt_instruction;')

-- Calls `edit(instructions, count)` for each function of a dump, and returns the changed dump.
local function rewrite(text, edit)
  local bytes = ffi.new('uint8_t[?]', #text)
  ffi.copy(bytes, text, #text)
  for _, proto in ipairs(select(2, parse(text))) do
    edit(ffi.cast('lt_instruction *', bytes + proto.code_at), #proto.code)
  end
  return ffi.string(bytes, #text)
end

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

function portable.dump(callable)
  local ours = string.dump(callable, 'd') -- with the keys of constant tables in order
  local theirs = rewrite(ours, restore_lengths)
  return (theirs == ours or rewrite(theirs, restore_powers) == ours) and theirs or ours
end

-- LuaJIT trusts what it loads, so this is only for what `dump` returned in this process.
function portable.load(text)
  return assert(load(rewrite(text, restore_powers), '=(stored function)', 'b'))
end

return portable
