-- What each instruction of Lua 5.1 and 5.2 does.
local Body = require('torch.t7.stored.body')
local expect = require('torch.t7.stored.cursor').expect

local literal, floor = Body.literal, math.floor

-- In the order of their codes. A suffix marks one whose meaning differs between the two.
local NAMES = {
  ['Lua 5.1'] = [[
    MOVE LOADK LOADBOOL LOADNIL_51 GETUPVAL GETGLOBAL GETTABLE SETGLOBAL SETUPVAL SETTABLE NEWTABLE
    SELF ADD SUB MUL DIV MOD POW UNM NOT LEN CONCAT JMP_51 EQ LT LE TEST TESTSET CALL TAILCALL RETURN
    FORLOOP FORPREP TFORLOOP_51 SETLIST CLOSE CLOSURE VARARG]],
  ['Lua 5.2'] = [[
    MOVE LOADK LOADKX LOADBOOL LOADNIL_52 GETUPVAL GETTABUP GETTABLE SETTABUP SETUPVAL SETTABLE
    NEWTABLE SELF ADD SUB MUL DIV MOD POW UNM NOT LEN CONCAT JMP_52 EQ LT LE TEST TESTSET CALL
    TAILCALL RETURN FORLOOP FORPREP TFORCALL TFORLOOP_52 SETLIST CLOSURE VARARG]],
}
local JUMP_BIAS, FIRST_CONSTANT, VALUES_PER_SETLIST = 2 ^ 17 - 1, 256, 50

local function constant(body, index)
  expect(index < body.proto.constant_count)
  return body.proto.constants[index]
end

-- A register or a constant.
local function operand(body, index)
  return index < FIRST_CONSTANT and body:register(index)
    or literal(constant(body, index - FIRST_CONSTANT))
end

-- The number in the word after this instruction.
local function extra_operand(body)
  local word = expect(body.proto.code[body.pc + 1])
  return body.proto.dialect == 'Lua 5.1' and word or floor(word / 64)
end

-- The last register of a list that starts at `first`, from an operand that is its length plus one.
local function last_of(first, length)
  return length > 0 and first + length - 2 or nil
end

local function count_in(length)
  return length > 0 and length - 1 or nil
end

-- name -> function(body, a, b, c, bx). An instruction has either the operand bx, or b and c.
local rules = {}

for name, operator in next, { ADD = '+', SUB = '-', MUL = '*', DIV = '/', MOD = '%', POW = '^' } do
  rules[name] = function(body, a, b, c)
    body:compute(a, '%s %s %s', operand(body, b), operator, operand(body, c))
  end
end

for name, operator in next, { NOT = 'not ', UNM = '-', LEN = '#' } do
  rules[name] = function(body, a, b)
    body:compute(a, '%s%s', operator, body:register(b))
  end
end

for name, operator in next, { EQ = '==', LT = '<', LE = '<=' } do
  rules[name] = function(body, a, b, c)
    body:test(a ~= 0, ('%s %s %s'):format(operand(body, b), operator, operand(body, c)))
  end
end

function rules.MOVE(body, a, b)
  body:move(a, body:register(b))
end

function rules.LOADK(body, a, _, _, bx)
  body:move(a, literal(constant(body, bx)))
end

function rules.LOADKX(body, a)
  body:move(a, literal(constant(body, extra_operand(body))))
  return 1
end

function rules.LOADBOOL(body, a, b, c)
  body:move(a, literal(b ~= 0))
  if c ~= 0 then
    body:jump(1)
  end
end

function rules.LOADNIL_51(body, a, b)
  body:clear(a, b)
end

function rules.LOADNIL_52(body, a, b)
  body:clear(a, a + b)
end

function rules.GETUPVAL(body, a, b)
  body:compute(a, '%s', body:upvalue(b))
end

function rules.SETUPVAL(body, a, b)
  body:set_upvalue(b, body:register(a))
end

function rules.GETGLOBAL(body, a, _, _, bx)
  body:compute(a, '%s', Body.global(constant(body, bx)))
end

function rules.SETGLOBAL(body, a, _, _, bx)
  body:emit('%s = %s', Body.global(constant(body, bx)), body:register(a))
end

local function field_of_upvalue(body, upvalue, key)
  if body:upvalue(upvalue) == '_G' and key >= FIRST_CONSTANT then
    return Body.global(constant(body, key - FIRST_CONSTANT))
  end
  return ('%s[%s]'):format(body:admitted(body:upvalue(upvalue)), operand(body, key))
end

function rules.GETTABUP(body, a, b, c)
  body:move(a, body:admitted(field_of_upvalue(body, b, c), operand(body, c)))
end

function rules.SETTABUP(body, a, b, c)
  body:emit('%s = %s', field_of_upvalue(body, a, b), operand(body, c))
end

function rules.GETTABLE(body, a, b, c)
  body:index(a, body:register(b), operand(body, c))
end

function rules.SETTABLE(body, a, b, c)
  body:store(a, operand(body, b), operand(body, c))
end

-- The length is a tiny float, with three bits of fraction.
function rules.NEWTABLE(body, a, b)
  body:new_table(a, b < 8 and b or (b % 8 + 8) * 2 ^ (floor(b / 8) - 1))
end

function rules.SELF(body, a, b, c)
  local object, key = body:register(b), operand(body, c)
  local method = body:admitted(('%s[%s]'):format(object, key), key)
  body:emit('%s = %s, %s', body:values(a, a + 1), method, object)
end

function rules.CONCAT(body, a, b, c)
  body:concatenate(a, b, c)
end

function rules.JMP_51(body, _, _, _, bx)
  body:jump(bx - JUMP_BIAS)
end

function rules.JMP_52(body, a, _, _, bx)
  if a > 0 then
    body:close(a - 1)
  end
  body:jump(bx - JUMP_BIAS)
end

function rules.TEST(body, a, _, c)
  body:test(c ~= 0, body:register(a))
end

function rules.TESTSET(body, a, b, c)
  body:test(c ~= 0, body:register(b), body:register(a) .. ' = ' .. body:register(b))
end

function rules.CALL(body, a, b, c)
  body:results(a, count_in(c), body:call(a, a + 1, last_of(a + 1, b)))
end

function rules.TAILCALL(body, a, b)
  body:leave(a + 1, last_of(a + 1, b), a)
end

function rules.RETURN(body, a, b)
  body:leave(a, last_of(a, b))
end

function rules.FORPREP(body, a, _, _, bx)
  body:begin_count(a)
  body:compute(a, '%s - %s', body:register(a), body:register(a + 2))
  body:jump(bx - JUMP_BIAS)
end

function rules.FORLOOP(body, a, _, _, bx)
  body:count_on(a, bx - JUMP_BIAS)
end

function rules.TFORCALL(body, a, _, c)
  body:results(a + 3, c, body:call(a, a + 1, a + 2))
end

function rules.TFORLOOP_51(body, a, b, c)
  rules.TFORCALL(body, a, b, c)
  local key = body:register(a + 3)
  body:test(true, key .. ' ~= nil', body:register(a + 2) .. ' = ' .. key)
end

function rules.TFORLOOP_52(body, a, _, _, bx)
  local key = body:register(a + 1)
  body:jump_if(key .. ' ~= nil', body:register(a) .. ' = ' .. key, bx - JUMP_BIAS)
end

function rules.SETLIST(body, a, b, c)
  local start = ((c > 0 and c or extra_operand(body)) - 1) * VALUES_PER_SETLIST + 1
  body:fill_table(a, start, a + 1, b > 0 and a + b or nil)
  return c > 0 and 0 or 1
end

function rules.CLOSE(body, a)
  body:close(a)
end

function rules.CLOSURE(body, a, _, _, bx)
  local child = expect(body.proto.children[bx + 1])
  body:closure(a, child)
  return body.proto.dialect == 'Lua 5.1' and #child.captures or 0
end

function rules.VARARG(body, a, b)
  body:results(a, count_in(b), '...')
end

local rules_by_code = {}
for dialect, names in next, NAMES do
  rules_by_code[dialect] = {}
  for name in names:gmatch('%S+') do
    table.insert(rules_by_code[dialect], rules[name])
  end
end

return function(body, word)
  local rule, bx = expect(rules_by_code[body.proto.dialect][word % 64 + 1]), floor(word / 2 ^ 14)
  return rule(body, floor(word / 64) % 256, floor(bx / 512), bx % 512, bx)
end
