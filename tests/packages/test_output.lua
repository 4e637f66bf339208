local check = require('check')
local capture = paths.dofile('capture.lua')
local dok = require('dok')

check.test('print', function()
  noColors() -- luacheck: ignore 113
  local cycle = {}
  cycle.next = cycle
  local described = setmetatable({ 1 }, {
    __tostring = function()
      return 'described'
    end,
  })
  check.recorded((capture(print)))
  check.recorded((capture(print, 1, nil, 'a', true)))
  check.recorded((capture(print, 1, {}, { 2, 'b', {}, { false } }, described, 3)))
  check.recorded((capture(print, cycle, { described })))
  check.recorded((capture(print, { torch.Tensor(2, 3), torch.IntTensor(), torch.LongStorage(2) })))
end)

check.test('split', function()
  for _, text in ipairs({ '', ',', 'a', 'a,b,,c,', ',,a,,', 'a, b,c' }) do
    check.recorded({ text:split(','), text:split(', *'), text:split('.'), text:split('^') })
  end
end)

check.own('split by a pattern that matches nothing ends', function()
  check.equal(('abc'):split(''), { 'a', 'b', 'c' })
  check.equal(('a  bc'):split(' *'), { 'a', 'b', 'c' })
end)

check.test('durations and tables as text', function()
  for _, seconds in ipairs({ 0, 0.0123, 1.5, 60, 61.25, 3661.5, 86405, 90061 }) do
    check.recorded(xlua.formatTime(seconds))
  end
  check.recorded(xlua.table2string({ 1, 'a', { x = true } }))
  check.recorded(xlua.table2string({ 1, { 2 } }, true))
end)

check.test('progress bar', function()
  local text = capture(function()
    for _, count in ipairs({ 0, 1, 2, 3 }) do
      xlua.progress(count, 3)
    end
  end)
  check.recorded((text:gsub('\b+', '<'):gsub('%d+ms', 'T'):gsub('=+', '='):gsub('%.+', '.')))
end)

check.test('unpack', function()
  local parameters = {
    { arg = 'a', type = 'number', help = 'first', req = true },
    { arg = 'b', type = 'boolean', help = 'second', default = true },
    { arg = 'c', type = 'number', help = 'third', defaulta = 'a' },
  }
  check.recorded(xlua.usage('f', 'what', 'example', unpack(parameters)))
  check.recorded(
    xlua.usage(
      'f',
      'what',
      nil,
      { type = 'x', help = 'h' },
      '',
      { type = 'y', help = 'i', req = true }
    )
  )
  for _, read in ipairs({ xlua.unpack, dok.unpack }) do
    local function f(...)
      local values, a, b, c = read({ ... }, 'f', 'what', unpack(parameters))
      return { a, b, c, values.b }
    end
    check.equal(f(1), { 1, true, 1, true })
    check.equal(f({ a = 2, b = false }), { 2, false, 2, false })
    check.equal(f({ 5 }, false, 3), { { 5 }, false, 3, false })
    check.equal(select(2, capture(f, { b = true })), false)
  end
end)

check.test(
  'dok.unpack drops what Torch7 drops after a nil argument, and xlua.unpack nothing',
  function()
    local parameters = { { arg = 'a' }, { arg = 'b' }, { arg = 'c' }, { arg = 'd' } }
    local function given(read, named)
      return { select(2, read({ named }, 'f', 'what', unpack(parameters))) }
    end
    check.equal(given(dok.unpack, { a = 1, c = 3 }), { 1 })
    check.equal(given(dok.unpack, { d = 4 }), {})
    check.equal(given(dok.unpack, { a = 1, d = 4 }), { [1] = 1, [4] = 4 })
    check.equal(given(xlua.unpack, { a = 1, c = 3 }), { [1] = 1, [3] = 3 })
  end
)

check.test('OptionParser and Profiler', function()
  local parser = xlua.OptionParser('%prog [options]')
  parser:option({ '-s', '--save', action = 'store', dest = 'save', default = 'x', help = 'where' })
  parser:option({ '-v', action = 'store_true', dest = 'v', help = 'talk' })
  parser:option({ '-n', action = 'store', dest = 'n', help = 'count', req = true })
  _G.arg = { [0] = 'prog', '-n', '3', 'rest', '--save=y', '-v' }
  check.recorded({ parser:parse() })
  check.recorded(parser:tostring({}, {}))
  local profiler = xlua.Profiler()
  profiler:start('a', 'fps')
  sys.sleep(0.002)
  assert(profiler:lap('a') >= 0.002)
  check.recorded((profiler:formatAll():gsub('%d+%.%d+', 'N')))
end)
