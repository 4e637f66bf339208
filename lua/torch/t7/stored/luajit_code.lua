-- What each instruction of LuaJIT 2.0 and 2.1 does.
local Body = require('torch.t7.stored.body')
local expect = require('torch.t7.stored.cursor').expect

local literal, floor = Body.literal, math.floor

-- In the order of their codes. Only 2.1 has those with a star.
local NAMES = [[
  ISLT ISGE ISLE ISGT ISEQV ISNEV ISEQS ISNES ISEQN ISNEN ISEQP ISNEP ISTC ISFC IST ISF ISTYPE*
  ISNUM* MOV NOT UNM LEN ADDVN SUBVN MULVN DIVVN MODVN ADDNV SUBNV MULNV DIVNV MODNV ADDVV SUBVV
  MULVV DIVVV MODVV POW CAT KSTR KCDATA KSHORT KNUM KPRI KNIL UGET USETV USETS USETN USETP UCLO FNEW
  TNEW TDUP GGET GSET TGETV TGETS TGETB TGETR* TSETV TSETS TSETB TSETM TSETR* CALLM CALL CALLMT
  CALLT ITERC ITERN VARG ISNEXT RETM RET RET0 RET1 FORI JFORI FORL IFORL JFORL ITERL IITERL JITERL
  LOOP ILOOP JLOOP JMP]]
local JUMP_BIAS = 0x8000

local function object(body, index, field)
  local found = body.proto.objects[#body.proto.objects - index]
  return expect(
    (field and type(found) == 'table' and found[field] or not field and type(found) == 'string')
      and found
  )
end

-- The letter in an instruction's name -> the expression for such an operand.
local OPERANDS = {
  V = Body.register,
  S = function(body, index)
    return literal(object(body, index))
  end,
  N = function(body, index)
    return literal(expect(body.proto.constants[index]))
  end,
  P = function(_, index)
    return expect(({ 'nil', 'false', 'true' })[index + 1])
  end,
  B = function(_, value)
    return tostring(value)
  end,
}

-- name -> function(body, a, d, b, c). An instruction has either the operand d, or b and c.
local rules = {}

local function comparison(operator, kind, wanted)
  return function(body, a, d)
    body:compare(wanted, body:register(a), operator, OPERANDS[kind](body, d))
  end
end

rules.ISLT, rules.ISGE = comparison('<', 'V', true), comparison('<', 'V', false)
rules.ISLE, rules.ISGT = comparison('<=', 'V', true), comparison('<=', 'V', false)

for kind in ('VSNP'):gmatch('.') do
  rules['ISEQ' .. kind] = comparison('==', kind, true)
  rules['ISNE' .. kind] = comparison('==', kind, false)
  rules['USET' .. kind] = function(body, a, d)
    body:set_upvalue(a, OPERANDS[kind](body, d))
  end
end

for name, wanted in next, { IST = true, ISF = false } do
  rules[name] = function(body, _, d)
    body:test(wanted, body:register(d))
  end
  rules[name .. 'C'] = function(body, a, d)
    body:test(wanted, body:register(d), body:register(a) .. ' = ' .. body:register(d))
  end
end

for name, kind in next, { MOV = 'V', KSTR = 'S', KNUM = 'N', KPRI = 'P' } do
  rules[name] = function(body, a, d)
    body:move(a, OPERANDS[kind](body, d))
  end
end

for name, operator in next, { NOT = 'not ', UNM = '-', LEN = '#' } do
  rules[name] = function(body, a, d)
    body:compute(a, '%s%s', operator, body:register(d))
  end
end

for name, operator in next, { ADD = '+', SUB = '-', MUL = '*', DIV = '/', MOD = '%', POW = '^' } do
  rules[name == 'POW' and name or name .. 'VV'] = function(body, a, _, b, c)
    body:calculate(a, body:register(b), operator, body:register(c))
  end
  rules[name .. 'VN'] = function(body, a, _, b, c)
    body:calculate(a, body:register(b), operator, OPERANDS.N(body, c))
  end
  rules[name .. 'NV'] = function(body, a, _, b, c)
    body:calculate(a, OPERANDS.N(body, c), operator, body:register(b))
  end
end

for kind in ('VSB'):gmatch('.') do
  rules['TGET' .. kind] = function(body, a, _, b, c)
    body:index(a, body:register(b), OPERANDS[kind](body, c))
  end
  rules['TSET' .. kind] = function(body, a, _, b, c)
    if kind == 'B' then
      body:fill_table(b, c, a, a)
    else
      body:store(b, OPERANDS[kind](body, c), body:register(a))
    end
  end
end

function rules.CAT(body, a, _, b, c)
  body:concatenate(a, b, c)
end

function rules.KCDATA(body, a, d)
  body:move(a, object(body, d, 'literal').literal)
end

function rules.KSHORT(body, a, d)
  body:move(a, literal(d < 2 ^ 15 and d or d - 2 ^ 16))
end

function rules.KNIL(body, a, d)
  body:clear(a, d)
end

function rules.UGET(body, a, d)
  body:compute(a, '%s', body:upvalue(d))
end

function rules.FNEW(body, a, d)
  body:closure(a, object(body, d, 'code'))
end

function rules.TNEW(body, a, d)
  body:new_table(a, d % 2048 - 1)
end

function rules.TDUP(body, a, d)
  local template, entries = object(body, d, 'list'), {}
  local list, fields = template.list, template.keys_and_values
  for i = 1, template.length do
    entries[i] = list[i] == nil and Body.HOLE or literal(list[i])
  end
  entries[#entries + 1] = list[0] ~= nil and '[0] = ' .. literal(list[0]) or nil
  for i = 1, 2 * template.count, 2 do
    entries[#entries + 1] = ('[%s] = %s'):format(literal(fields[i]), literal(fields[i + 1]))
  end
  body:new_table(a, 0, table.concat(entries, ', '), #entries > math.max(template.length, 0))
end

function rules.GGET(body, a, d)
  body:compute(a, '%s', Body.global(object(body, d)))
end

function rules.GSET(body, a, d)
  body:emit('%s = %s', Body.global(object(body, d)), body:register(a))
end

-- The index is in the low half of a double.
function rules.TSETM(body, a, d)
  local start = expect(body.proto.constants[d]) - 2 ^ 52
  expect(start >= 0 and start < 2 ^ 31)
  body:fill_table(a - 1, start, a)
end

local function count_in(operand)
  return operand > 0 and operand - 1 or nil
end

function rules.CALL(body, a, _, b, c)
  local first = a + body.proto.first_argument
  body:results(a, count_in(b), body:call(a, first, first + c - 2))
end

function rules.CALLM(body, a, _, b)
  body:results(a, count_in(b), body:call(a, a + body.proto.first_argument))
end

function rules.CALLT(body, a, d)
  local first = a + body.proto.first_argument
  body:leave(first, first + d - 2, a)
end

function rules.CALLMT(body, a)
  body:leave(a + body.proto.first_argument, nil, a)
end

function rules.ITERC(body, a, _, b)
  body:results(a, expect(count_in(b)), body:call(a - 3, a - 2, a - 1))
end

function rules.VARG(body, a, _, b)
  body:results(a, count_in(b), '...')
end

function rules.RET(body, a, d)
  body:leave(a, a + d - 2)
end

function rules.RETM(body, a)
  body:leave(a)
end

function rules.FORI(body, a, d)
  body:begin_count(a)
  local condition, statement = body:count_goes_on(a)
  body:emit('if %s then %s else goto %s end', condition, statement, body:label(d - JUMP_BIAS))
end

function rules.FORL(body, a, d)
  body:count_on(a, d - JUMP_BIAS)
end

function rules.ITERL(body, a, d)
  local key = body:register(a)
  body:jump_if(key .. ' ~= nil', body:register(a - 1) .. ' = ' .. key, d - JUMP_BIAS)
end

function rules.JMP(body, _, d)
  body:jump(d - JUMP_BIAS)
end

function rules.LOOP() end

rules.ITERN, rules.ISNEXT, rules.RET0, rules.RET1 = rules.ITERC, rules.JMP, rules.RET, rules.RET

local names = { ['LuaJIT 2.0'] = {}, ['LuaJIT 2.1'] = {} }
for name, star in NAMES:gmatch('(%w+)(%*?)') do
  table.insert(names['LuaJIT 2.1'], name)
  if star == '' then
    table.insert(names['LuaJIT 2.0'], name)
  end
end

local function name_of(body, word)
  return names[body.proto.dialect][word % 256 + 1]
end

local function translate(body, word)
  local a, d = floor(word / 2 ^ 8) % 256, floor(word / 2 ^ 16)
  expect(rules[name_of(body, word)])(body, a, d, floor(d / 256), d % 256)
end

-- Results can wait across this instruction, for a return that it jumps to.
function rules.UCLO(body, a, d)
  if body.waiting then
    local word = expect(body.proto.code[body.pc + 1 + d - JUMP_BIAS])
    expect(name_of(body, word) == 'RETM' or name_of(body, word) == 'CALLMT')
    translate(body, word)
  else
    body:close(a)
    body:jump(d - JUMP_BIAS)
  end
end

return translate
