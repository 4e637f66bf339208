local check = require('check')
local capture = paths.dofile('capture.lua')

local function run(tester, ...)
  local text, ok = capture(tester.run, tester, ...)
  return text:gsub('stack traceback:.-\n%-%-', '--'), ok
end

check.test('each assertion explains its failure', function()
  local t, T = torch.Tester(), torch.Tensor
  local function fail()
    error('x', 0)
  end
  t:add(function()
    t:assert(false, 'message')
    t:assertlt(2, 1)
    t:assertgt(1, 1)
    t:assertle(2, 1)
    t:assertge(1, 2)
    t:asserteq(1, 'a')
    t:assertne(1, 1)
    t:assertalmosteq(1, 2, 'message', 0.1)
    t:assertTensorEq(T({ 1 }), T({ 3 }), 0.1)
    t:assertTensorEq(T({ 1 }), T({ 1, 1 }))
    t:assertTensorEq(T({ 0 / 0, 1 }), T({ 1, 1 }), 9)
    t:assertTensorNe(T({ 1 }), T({ 1 }))
    t:assertTableEq({ a = { 1 } }, { a = { 2 } })
    t:assertTableNe({ 1 }, { 1 })
    t:eq({ 1 }, { 1, 2 })
    t:eq('a', 1)
    t:eq('a', 'b')
    t:eq(T({ 1 }), T({ { 1 } }))
    t:eq(T({ 1 }), torch.IntTensor({ 1 }))
    t:eq(torch.ByteStorage({ 1 }), torch.ByteStorage({ 3 }))
    t:assertError(function() end)
    t:assertNoError(fail)
    t:assertErrorMsg(fail, 'y')
    t:assertErrorPattern(fail, 'y')
  end, 'failing')
  local text, ok = run(t)
  check.equal(ok, false)
  for part in text:gmatch('[^-]+') do
    check.recorded(part)
  end
end)

check.test('selection, fixtures and disabled tests', function()
  local t, suite, calls = torch.Tester(), torch.TestSuite(), {}
  function suite._setUp(name)
    calls[#calls + 1] = name
  end
  function suite.good()
    t:eq({ 1 }, { 1.05 }, 0.1)
    t:ne({ 1 }, { 1.05 })
  end
  suite.broken, suite.off = error, error
  check.fails('already defined', function()
    suite.good = print
  end)
  t:add(suite):disable('off')
  check.recorded({ run(t, 'goo') })
  check.recorded({ run(t, { 'off' }) })
  check.equal(calls, { 'good' })
  check.equal(select(2, run(t, 'broken')), false)
  check.fails("Couldn't find test 'nope'", t.run, t, 'nope')
end)

check.own('cycles and long integers are compared', function()
  local t, a, b = torch.Tester(), { 1 }, { 1 }
  a.self, b.self = a, b
  check.equal(t:eq(a, b), true)
  local large = torch.LongTensor({ 2 ^ 60 })
  check.equal(t:eq(large, large + 1), false)
end)

check.test('a subclass sees the outcome of each assertion', function()
  local tester, outcomes = torch.Tester(), {}
  function tester._assert_sub(_, holds)
    outcomes[#outcomes + 1] = holds
  end
  tester:eq(1, 1)
  tester:assertlt(2, 1)
  check.equal(outcomes, { true, false })
end)
