local check = require('check')

local function work()
  local start = torch.tic()
  while torch.toc(start) < 0.002 do
    math.sqrt(2)
  end
end

check.test('a timer is userdata of a Torch class', function()
  local timer = torch.Timer()
  check.equal({ type(timer), torch.typename(timer) }, { 'userdata', 'torch.Timer' })
  check.equal(tostring(timer), 'torch.Timer [status: running]')
  check.equal(tostring(timer:stop()), 'torch.Timer [status: stopped]')
  check.equal(rawequal(timer:resume():reset(), timer), true)
  check.equal(timer.missing, nil)
  check.fails('the class torch.Timer cannot be indexed', function()
    timer.missing = 1
  end)
  check.fails('torch.Timer expected', timer.time, 5)
end)

check.test('a timer counts only while it runs', function()
  local timer = torch.Timer()
  work()
  local counted = timer:stop():time()
  check.equal(counted.real >= 0.001 and counted.user >= 0 and counted.sys >= 0, true)
  work()
  check.equal(timer:time(), counted)
  timer:resume()
  work()
  check.equal(timer:time().real > counted.real, true)
  timer:stop():reset()
  work()
  check.equal(timer:time(), { real = 0, user = 0, sys = 0 })
end)

check.test('tic is the time of day, and a file is no terminal', function()
  check.equal(math.abs(torch.tic() - os.time()) < 60, true)
  check.fails('number expected', torch.toc)
  check.equal(torch.isatty(io.tmpfile()), false)
  check.fails('FILE* expected', torch.isatty, 1)
end)

check.test('a timer is stored with nothing but its class', function()
  require('nn')
  local timer = torch.Timer():stop()
  check.equal(torch.serialize(timer, 'ascii'), '4\n1\n3\nV 1\n11\ntorch.Timer\n')
  local restored =
    torch.deserialize(torch.serialize({ timer, timer, { [timer] = { 1, 2, 3, 4 } } }))
  check.equal(tostring(restored[1]), 'torch.Timer [status: running]')
  check.equal(
    { rawequal(restored[1], restored[2]), restored[3][restored[1]] },
    { true, { 1, 2, 3, 4 } }
  )
end)
