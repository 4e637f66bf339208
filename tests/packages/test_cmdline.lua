local check = require('check')
local capture = paths.dofile('capture.lua')

local function command_line(...)
  local cmd = torch.CmdLine(...)
  cmd:text()
  cmd:text('Title')
  cmd:argument('-file', 'the file')
  cmd:option('-seed', 123, 'the seed')
  cmd:option('-name', 'x', 'a name')
  cmd:option('--long_name', 'x')
  cmd:option('-on', true, 'flips')
  return cmd
end

check.test('parse', function()
  local cmd = command_line()
  check.recorded(cmd:default())
  check.recorded(cmd:parse({ 'f' }))
  check.recorded(cmd:parse({ '-seed', '-1e3', '-on', '-f', '--long_name', '7', '-on' }))
  check.recorded((capture(cmd.help, cmd, { [0] = 'train.lua' })))
  check.fails('has no default value', cmd.option, cmd, '-x')
end)

check.test('mistakes', function()
  local cmd = command_line()
  function cmd:error(message)
    error(message, 0)
  end
  for _, words in ipairs({ {}, { 'f', 'g' }, { 'f', '-seed' }, { 'f', '-seed', 'x' } }) do
    check.recorded({ pcall(cmd.parse, cmd, words) })
  end
end)

check.test('string', function()
  for _, cmd in ipairs({ command_line(), command_line('_', '-') }) do
    local values = cmd:parse({ 'a/b', '-seed', '4', '-on', '-name', 'c/d', '--long_name', 'z' })
    for _, ignore in ipairs({ {}, { seed = true, file = true } }) do
      assert(select(
        2,
        capture(function()
          check.recorded(cmd:string('run', values, ignore))
          check.recorded(cmd:string('', cmd:parse({ 'f' }), ignore))
          check.recorded(cmd:string('', cmd:parse({ 'f' }), { seed = false }))
        end)
      ))
    end
  end
end)

check.test('log', function()
  local cmd, path, plain_print = command_line(), paths.tmpname(), print
  cmd:silent()
  local screen = capture(function()
    cmd:log(path, { a = 1 })
    print('x', 2)
    cmd:addTime('name', 'now')
    print('y')
    cmd:addTime(nil, 'now')
    print('z')
  end)
  _G.print = plain_print
  check.equal(screen, '')
  check.recorded((io.open(path):read('*a'):gsub('started on [^%]]*', '')))
end)
