local argcheck = require('argcheck')
local check = require('check')

local function outcome(checker, ...)
  local results = table.pack(pcall(checker, ...))
  for i = 2, results.n do
    results[i] = torch.isTensor(results[i]) and torch.type(results[i]) or tostring(results[i])
  end
  return results[1] and table.concat(results, ',', 2, results.n):gsub('table: 0x%x+', 'table')
    or 'no'
end

check.test('random rules and calls', function()
  local draw = require('digest').stream(3)
  local function pick(list)
    return list[math.floor((draw() + 1) / 2 * #list) + 1]
  end
  local types, values =
    { 'number', 'string', 'torch.*Tensor' }, { 1, 2, 'a', torch.IntTensor(), 'nil' }
  for _ = 1, 40 do
    local rules, seen = { nonamed = pick({ false, false, true }) }, {}
    for r = 1, pick({ 1, 2, 3, 4 }) do
      rules[r] = { name = 'p' .. r, type = pick(types) }
      rules[r][pick({ 'opt', 'default', 'help' })] = 'd' .. r
    end
    local checker = argcheck(rules)
    for i = 1, 12 do
      local ordered, named, count = {}, {}, pick({ 0, 1, 1, 2, 2, 3 })
      for a = 1, count do
        local value = pick(values)
        ordered[a] = value ~= 'nil' and value or nil
        named['p' .. pick({ 1, 2, 3 })] = ordered[a]
      end
      seen[i] = outcome(checker, unpack(ordered, 1, count)) .. '/' .. outcome(checker, named)
    end
    check.recorded(table.concat(seen, ' '))
  end
end)

check.test('defaults, checks and packing', function()
  local calls = 0
  local checker = argcheck({
    pack = true,
    {
      name = 'size',
      type = 'number',
      check = function(x)
        return x > 0
      end,
    },
    { name = 'step', type = 'number', defaulta = 'size' },
    {
      name = 'id',
      type = 'string',
      defaultf = function()
        calls = calls + 1
        return 'n' .. calls
      end,
    },
    { name = 'loud', type = 'boolean', default = false },
  })
  check.equal(checker(3), { size = 3, step = 3, id = 'n1', loud = false })
  check.equal(checker({ size = 3, loud = true }), { size = 3, step = 3, id = 'n2', loud = true })
  check.fails('invalid arguments!', checker, -3)
  check.fails('**szie=number**', checker, { szie = 3 })
end)

check.test('methods', function()
  require('nn')
  local rules =
    { { name = 'self', type = 'nn.Module' }, { name = 'n', type = 'number', default = 1 } }
  local layer, method = nn.Tanh(), argcheck(rules)
  check.equal({ method(layer, { n = 2 }) }, { layer, 2 })
  check.equal({ method(layer) }, { layer, 1 })
  check.fails('invalid arguments!', method, {}, 2)
  rules.pack = true
  check.equal({ argcheck(rules)(layer, { n = 2 }) }, { layer, { n = 2 } })
end)

check.test('overloads', function()
  local function overload(earlier, result, force, ...)
    return argcheck({
      overload = earlier,
      force = force,
      call = function()
        return result
      end,
      ...,
    })
  end
  local x, text = { name = 'x', type = 'number' }, { name = 'text', type = 'string', opt = true }
  local f = overload(overload(nil, 'first', false, x), 'second', false, text)
  check.equal({ f(1), f({ x = 1 }), f('a'), (f()) }, { 'first', 'first', 'second', 'second' })
  check.fails('ambiguous', overload, f, 'third', false, x, text)
  f = overload(f, 'third', true, x, text)
  check.equal({ f(1), (f('a')) }, { 'third', 'second' })
  check.fails('non-argcheck', overload, print, 1, false, x)
end)

check.test('help', function()
  local doc = require('argcheck.doc')
  doc.record()
  doc('Title\n')
  local checker = argcheck({
    quiet = true,
    doc = 'f(@ARGP)\n@ARGT',
    { name = 'x', type = 'number', doc = '100%' },
    { name = 'label', type = 'string', default = 'none' },
  })
  check.recorded(doc.stop())
  check.equal({ checker(1) }, { true, 1, 'none' })
  check.recorded(select(2, checker(true, 'a')))
  check.recorded(select(2, argcheck({ quiet = true, { name = 'x', type = 'table' } })(1)))
end)

check.test('a checker can be serialised', function()
  local checker = argcheck({ { name = 'x', type = 'number', default = 4 } })
  local copy = torch.deserialize(torch.serialize(checker))
  check.equal({ copy(), copy(5) }, { 4, 5 })
end)

check.own('many optional rules', function()
  local rules = {}
  for r = 1, 60 do
    rules[r] = { name = 'p' .. r, type = 'number', default = r }
  end
  local arguments = torch.range(1, 30):totable()
  check.equal(select(60, argcheck(rules)(unpack(arguments))), 60)
  arguments[30] = 'text'
  check.fails('invalid arguments!', argcheck(rules), unpack(arguments))
end)
