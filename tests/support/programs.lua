-- Functions that between them use every instruction, in syntax that every Lua of Torch7 accepts.
-- luacheck: ignore
local programs, shared = {}, 10

function programs.arithmetic(a, b)
  local c = a + b - a * b / 4 % 3 + a ^ 2
  return c, -c, 1 + a, a - 1.5, 2 - a, a * 1e100, 3 * a, a / 7, 7 / a, a % -4, 9 % b, -32768, 70000
end

function programs.constants()
  return 1e308 * 10, -0.1, 'a\0\n\r"\\#]]\255\1\2', nil, true, false, 2 ^ 53, -2147483648
end

function programs.comparisons(a, b)
  local nan, none = 0 / 0, nil
  local kinds = { a < b, a <= b, a > b, a >= b, a == b, a ~= b, nan < a, not (nan >= a), not a }
  return kinds,
    a == 3,
    a ~= 3,
    a == 'x',
    a ~= 'x',
    none == nil,
    a ~= true,
    2 < a,
    none and a,
    none or b
end

function programs.branches(a, b)
  local first, second = a > b and a or b, a and b or nil
  if a > 10 or not b then
    return 'large'
  elseif a and b > 1 then
    return first .. '-' .. second .. 1
  end
end

function programs.loops(a, b)
  local seen, n = {}, 0
  for i = a, b, 0.5 do
    seen[#seen + 1] = i
  end
  for i = b, '1', -2 do
    seen[#seen + 1] = i
  end
  for i = 1, 0 do
    seen[#seen + 1] = i
  end
  for i, value in ipairs({ 'x', 'y' }) do
    seen[#seen + 1] = i .. value
  end
  for key, value in pairs({ only = 1 }) do
    seen[#seen + 1] = key .. value
  end
  for x, y, z in ('abcdef'):gmatch('(.)(.)(.)') do
    seen[#seen + 1] = z .. y .. x
  end
  while true do
    n = n + 1
    if n > 200 then
      break
    end
  end
  repeat
    local half = n / 2
    n = half
  until half < 1
  return seen, n
end

function programs.closures(a)
  local getters, setters, n = {}, {}, 0
  for i = 1, 3 do
    local own = i * a
    getters[i] = function()
      return function()
        return i + own + shared
      end
    end
    setters[i] = function(value)
      own, a = value, 'changed'
    end
    if i == 2 then
      break
    end
  end
  repeat
    local copy = n
    n, getters[#getters + 1] = n + 1, function()
      return copy
    end
  until copy == 1
  setters[1](100)
  local function factorial(k)
    return k == 0 and 1 or k * factorial(k - 1)
  end
  return getters[1]()(), getters[2]()(), getters[3](), getters[4](), a, factorial(5)
end

function programs.upvalues()
  local before = shared
  shared = 'text'
  local text = shared
  shared = 1.5
  shared = nil
  local none = shared
  shared = before
  return text, none, shared
end

function programs.varargs(a, ...)
  local function pass(...)
    return ...
  end
  local x, y, z = ...
  if not a then
    return ...
  end
  if a == 0 then
    return pass(a, ...)
  end
  local lists =
    { { ... }, { a, nil, ... }, { 1, 2, pass(a, ...) }, { [a + 9] = 1, k = a, pass(...) } }
  return lists, select('#', pass(nil, nil)), (pass(x, y)), z, pass(a, pass(...))
end

function programs.early_returns(a, ...)
  if a then
    return select(1, ...)
  end
  return function()
    return a
  end
end

function programs.tables(a, b)
  local object =
    { 1, 'two', false, 4.5, [0] = 'zero', [-1] = a, [true] = 1, [0.5] = 2, ['end'] = b }
  function object:sum(c)
    return self[1] + self[-1] + c
  end
  object[300], object[b + 400] = 1, 2
  local sum = object:sum(b)
  object.sum = nil
  return object, sum, #{ a, object.sum, b }, #'four'
end

function programs.globals(a)
  _r0, made_by_a_program = a, a + 1
  return _r0 + made_by_a_program, math.floor(2.5), _G.math.pi
end

function programs.failure(a)
  return (select(
    2,
    pcall(function()
      return a.b.c
    end)
  ):match(':(%d+):'))
end

local numbers, names = {}, {}
for i = 1, 300 do
  numbers[i] = 'a + ' .. i .. '.25'
end
for i = 1, 150 do
  names[i] = 'v' .. i
end
local compile = loadstring or load
programs.long_list = compile('local a = ... return { ' .. table.concat(numbers, ', ') .. ', ... }')
programs.many_locals = compile(
  'local '
    .. table.concat(names, ', ')
    .. ' = ... v140 = v1 '
    .. 'local function f() v140 = v140 + v2 end f() return v140, v150'
)

return programs
