-- The statements that instructions become: what the dialects of bytecode have in common.
--
-- A register is a local variable, and a jump is a `goto`. A register that a closure captures holds
-- a box, `{value}`, and gets a new one when its scope ends. A call that keeps all its results is not
-- written down until the next instruction uses them. Every name of ours starts with `_`, a letter
-- and a digit. Nothing from the file enters the text but through `literal` and `global`.
local expect = require('torch.t7.stored.cursor').expect

local concat = table.concat

local Body = {}
Body.__index = Body

-- LuaJIT allows a function 200 locals and 250 registers, so any further registers are in a table.
local MOST_LOCALS = 100
-- An assignment to more of them than this would need too many registers of its own.
local MOST_ASSIGNED = 20
-- Up to this length, a list with nils in it has the same `#` as the original.
local LONGEST_EXACT_LIST = 64
local UNREACHABLE = 'error("the bytecode of this function is damaged")'

-- A variable that is nil. Unlike the constant, it gets a place in a table constructor's list.
Body.HOLE = '_n0'

local KEYWORDS = {}
for word in
  ([[and break do else elseif end false for function goto if in local nil not or repeat return
  then true until while]]):gmatch('%S+')
do
  KEYWORDS[word] = true
end

local function escaped(char)
  return ('\\%03d'):format(char:byte())
end

function Body.literal(value)
  if type(value) == 'string' then
    return '"' .. value:gsub('[^ -!#-[%]-~]', escaped) .. '"'
  elseif type(value) ~= 'number' then
    return tostring(value)
  elseif value ~= value or math.abs(value) == math.huge then
    return value > 0 and '(1/0)' or value < 0 and '(-1/0)' or '(0/0)'
  end
  return ('(%.17g)'):format(value)
end

function Body.global(name)
  local is_name = type(name) == 'string' and name:find('^[A-Za-z_][A-Za-z0-9_]*$')
  return is_name and not KEYWORDS[name] and not name:find('^_%l%d') and name
    or ('_G[%s]'):format(Body.literal(name))
end

-- `upvalues` are the expressions for those of the prototype. `unit` is what the functions of one
-- piece of bytecode share: `guarded`, `spend(bytes)`, `closure(proto, upvalues, depth)`, and
-- `class` if that is to be a subclass of this one.
function Body.new(unit, proto, upvalues, depth)
  local body = { unit = unit, proto = proto, upvalues = upvalues, depth = depth }
  body.locals = math.max(proto.parameters, math.min(proto.frame, MOST_LOCALS))
  body.statements, body.targets, body.boxed, body.has_keys = {}, {}, {}, {}
  for _, child in ipairs(proto.children) do
    for _, capture in ipairs(child.captures) do
      body.boxed[capture.register or -1] = true
    end
  end
  return setmetatable(body, unit.class or Body)
end

function Body:slot(index)
  expect(index >= 0 and index < self.proto.frame)
  return (index < self.locals and '_r%d' or '_t0[%d]'):format(index)
end

function Body:register(index)
  return self.boxed[index] and self:slot(index) .. '[1]' or self:slot(index)
end

-- A list of the registers from `first` to `last`.
function Body:registers(first, last)
  local list = {}
  for index = first, last do
    list[#list + 1] = self:register(index)
  end
  return list
end

function Body:upvalue(index)
  return expect(self.upvalues[index + 1])
end

function Body:emit(template, ...)
  local text = template:format(...)
  self.unit.spend(#text)
  self.statements[self.pc] = (self.statements[self.pc] or '') .. text .. ' '
end

-- A guarded function checks every value that it did not make itself (confinement.lua).
function Body:admitted(expression, key)
  if not self.unit.guarded then
    return expression
  end
  return ('_g0.admit(%s, %s)'):format(expression, key or 'nil')
end

function Body:all_admitted(expression)
  return self.unit.guarded and ('_g0.admit_all(%s)'):format(expression) or expression
end

-- For a constant, or a value that is in a register already.
function Body:move(target, expression)
  self:emit('%s = %s', self:register(target), expression)
end

function Body:compute(target, template, ...)
  self:move(target, self:admitted(template:format(...)))
end

function Body:calculate(target, a, operator, b)
  self:compute(target, '%s %s %s', a, operator, b)
end

function Body:index(target, container, key)
  self:move(target, self:admitted(('%s[%s]'):format(container, key), key))
end

function Body:store(container, key, value)
  self.has_keys[container] = true
  self:emit('%s[%s] = %s', self:register(container), key, value)
end

function Body:set_upvalue(index, value)
  if self:upvalue(index) == '_G' then
    error('it assigns to _ENV', 0)
  end
  self:emit('%s = %s', self:upvalue(index), value)
end

function Body:clear(first, last)
  for index = first, last do
    self:move(index, 'nil')
  end
end

function Body:concatenate(target, first, last)
  self:compute(target, '%s', concat(self:registers(first, last), ' .. '))
end

-- The label of the instruction that lies `distance` beyond the next one.
function Body:label(distance)
  local target = self.pc + 1 + distance
  expect(self.proto.code[target])
  self.targets[target] = true
  return '_l' .. target
end

function Body:jump(distance)
  self:emit('goto %s', self:label(distance))
end

-- The next instruction runs only if the condition's truth is `wanted`, and then after `statement`.
function Body:test(wanted, condition, statement)
  local template = wanted and 'if %s then %s else goto %s end'
    or 'if not (%s) then %s else goto %s end'
  self:emit(template, condition, statement or '', self:label(1))
end

function Body:compare(wanted, a, operator, b)
  self:test(wanted, ('%s %s %s'):format(a, operator, b))
end

-- LuaJIT compiles a loop only if the `goto` back is in the same block as its label.
function Body:jump_if(condition, statement, distance)
  self:emit('if not (%s) then goto %s end %s', condition, self:label(0), statement)
  self:jump(distance)
end

-- A numeric loop has four registers: its counter, limit, step and variable.
function Body:begin_count(base)
  local counter, limit, step = unpack(self:registers(base, base + 2))
  self:emit('for _i0 = %s, %s, %s do break end', counter, limit, step) -- for Lua's own errors
  for index = base, base + 2 do
    self:move(index, self:admitted(self:register(index) .. ' - 0'))
  end
end

-- The condition on which the loop goes on, and the statement that then sets its variable.
function Body:count_goes_on(base)
  local counter, limit, step, variable = unpack(self:registers(base, base + 3))
  local condition = ('S >= 0 and C <= L or S < 0 and C >= L'):gsub(
    '%u',
    { C = counter, L = limit, S = step }
  )
  return condition, variable .. ' = ' .. counter
end

function Body:count_on(base, distance)
  self:compute(base, '%s + %s', self:register(base), self:register(base + 2))
  local condition, statement = self:count_goes_on(base)
  self:jump_if(condition, statement, distance)
end

-- The registers from `first` to `last`; or with no `last`, up to and with the results that wait.
function Body:values(first, last)
  if last then
    return concat(self:registers(first, last), ', ')
  end
  local waiting = self.waiting
  expect(waiting and waiting.first >= first)
  local list = self:registers(first, waiting.first - 1)
  list[#list + 1], self.waiting = waiting.expression, nil
  return concat(list, ', ')
end

-- Puts `count` results of an expression into registers. With no count, they all wait.
function Body:results(first, count, expression)
  if not count then
    self.waiting = { first = first, expression = self:all_admitted(expression) }
  elseif count > MOST_ASSIGNED then
    self:emit('do local _i0 = {%s}', expression)
    for i = 1, count do
      self:compute(first + i - 1, '_i0[%d]', i)
    end
    self:emit('end')
  elseif count > 0 then
    self:emit('%s = %s', self:values(first, first + count - 1), expression)
    for index = first, self.unit.guarded and first + count - 1 or -1 do
      self:compute(index, '%s', self:register(index))
    end
  elseif expression ~= '...' then
    self:emit('%s', expression)
  end
end

function Body:call(callee, first, last)
  return ('%s(%s)'):format(self:register(callee), self:values(first, last))
end

-- Returns the values, or the call of `callee` with them. Compilers leave returns that cannot be
-- reached, for which no results wait.
function Body:leave(first, last, callee)
  if last or self.waiting then
    local values = callee and self:call(callee, first, last) or self:values(first, last)
    self:emit('do return %s end', values)
  else
    self:emit(UNREACHABLE)
  end
end

-- `entries` is the text of those that are constant.
function Body:new_table(target, length, entries, has_keys)
  self:move(
    target,
    '{' .. (entries or (Body.HOLE .. ', '):rep(math.min(length, LONGEST_EXACT_LIST))) .. '}'
  )
  self.has_keys[target] = has_keys
end

-- Stores values in a table that is under construction, from the index `start`.
function Body:fill_table(container, start, first, last)
  local target = self:register(container)
  if last then
    for index = first, last do
      self:emit('%s[%d] = %s', target, start + index - first, self:register(index))
    end
  elseif self.has_keys[container] or start > LONGEST_EXACT_LIST then
    local loop = 'for _i0, _i1 in pairs({%s}) do %s[_i0 + %d] = _i1 end'
    self:emit(loop, self:values(first), target, start - 1)
  else
    local earlier = {}
    for i = 1, start - 1 do
      earlier[i] = ('%s[%d], '):format(target, i)
    end
    self:emit('%s = {%s%s}', target, concat(earlier), self:values(first))
  end
end

-- Ends the scope of the registers from `first` up.
function Body:close(first)
  for index = first, self.proto.frame - 1 do
    if self.boxed[index] then
      self:emit('%s = {%s}', self:slot(index), self:register(index))
    end
  end
end

function Body:closure(target, child)
  local upvalues, boxes = {}, {}
  for i, capture in ipairs(child.captures) do
    if capture.register then
      local name = ('_v%d_%d'):format(self.depth, capture.register)
      boxes[#boxes + 1] = ('local %s = %s '):format(name, self:slot(capture.register))
      upvalues[i] = name .. '[1]'
    else
      upvalues[i] = self:upvalue(expect(capture.upvalue))
    end
  end
  local text = self.unit.closure(child, upvalues, self.depth + 1)
  self.has_closure = true
  self:emit('do %s%s = %s end', concat(boxes), self:register(target), text)
end

-- The text from `function` up to the first instruction. `opening` is a statement to begin with.
function Body:head(opening)
  local proto, parameters = self.proto, {}
  self.pc = 0
  for index = 0, proto.parameters - 1 do
    parameters[index + 1] = self:slot(index)
  end
  parameters[#parameters + 1] = proto.vararg and '...' or nil
  self:emit('function(%s) %s local %s', concat(parameters, ', '), opening or '', Body.HOLE)
  for index = proto.parameters, self.locals - 1 do
    self:emit('local %s', self:slot(index))
  end
  self:emit(proto.frame > self.locals and 'local _t0 = {}' or '')
  for index = 0, proto.frame - 1 do
    if self.boxed[index] then
      self:emit('%s = {%s}', self:slot(index), self:slot(index))
    end
    if self.unit.guarded and index < proto.parameters then
      self:compute(index, '%s', self:register(index))
    end
  end
  if proto.needs_arg then
    self:move(proto.parameters, ('{n = select("#", ...), %s}'):format(self:all_admitted('...')))
  end
  return self.statements[0]
end

-- The whole function. `translate(body, word)` deals with an instruction, and returns how many further
-- words it took. Each line number is left between the bytes 1 and 2.
function Body:text(translate, opening)
  local code, lines, pieces = self.proto.code, self.proto.lines, { self:head(opening) }
  local order, places = {}, {}
  self.pc = 1
  while code[self.pc] do
    local pc, waiting = self.pc, self.waiting
    self.has_closure = false
    self.pc = pc + 1 + (translate(self, code[pc]) or 0)
    expect(not waiting or self.waiting ~= waiting)
    -- A closure's instruction has the line of its end, which comes after those of its body.
    order[#order + 1], places[pc] = pc, not self.has_closure and lines[pc]
  end
  for _, pc in ipairs(order) do
    pieces[#pieces + 1] = (places[pc] and ('\1%d\2'):format(places[pc]) or '')
      .. (self.targets[pc] and ('::_l%d:: '):format(pc) or '')
      .. (self.statements[pc] or '')
  end
  return concat(pieces) .. UNREACHABLE .. ' end'
end

return Body
