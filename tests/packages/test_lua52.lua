local check = require('check')
local digest = require('digest')

local function picker(seed)
  local draw = digest.stream(seed)
  return function(list)
    return list[math.floor((draw() + 1) / 2 * #list) + 1]
  end
end

-- Pieces of programs. Each adds to `out`; together they hide `#`, `;` and `break` in every kind of text.
local STATEMENTS = {
  'out = out .. #sized',
  'out=out..#"#"..-#list*1 .. 2^#list',
  "out = out .. '#\\'#;' .. \"\\\\\" .. #list",
  'out = out .. [==[#]] ;; break]==] .. #[[#]]',
  'out = out .. list[#list]-#list',
  'out = out .. #{ 1; 2; function() ; end; }',
  'out = out .. "a\\\n#"',
  'for i = 1, 3 do out = out .. i break out = nil end',
  'repeat ; out = out .. "r" break; ; until false',
  'if #sized > 1 then ; out = out .. "t" else ; end',
  'do local function f(a) ; return #a end out = out .. f\n(sized) end',
  'do goto skip local unused = 1 ::skip:: ;; end',
  'out = out .. debug.getinfo(1, "l").currentline',
  'do local breaks, caf\195\169 = 1, 2 out = out .. breaks .. caf\195\169 end',
}

local GAPS = { ' ', '\n', '\r\n', ';', ' ; ;', " -- it's # [[\n", ' --[=[ " # ]] \n]=] ', '--\r' }

check.test('random programs mean what they do in Torch7', function()
  local sized = setmetatable({}, {
    __len = function()
      return 7
    end,
  })
  local results = {}
  for seed = 1, 200 do
    local pick, text = picker(seed), 'local out, sized, list = "", ...'
    for _ = 1, 8 do
      text = text .. pick(GAPS) .. pick(STATEMENTS)
    end
    local hash = 0
    for char in assert(loadstring(text .. pick(GAPS) .. 'return out'))(sized, { 5, 6 }):gmatch('.') do
      hash = (hash * 31 + char:byte()) % 65521
    end
    results[seed] = hash
  end
  check.recorded(table.concat(results, ','))
end)

check.test('real mistakes keep their messages', function()
  for _, text in ipairs({
    'x = {1;;}',
    ';\n;x = = 1',
    'break',
    'x = (;)',
    'if x then ;',
    'x = "a',
    'x = [[',
  }) do
    check.recorded(select(2, loadstring(text, '=text')):match('^text:%d+: %S+ %S+'))
  end
end)

check.test('a length that fails names its operand', function()
  for _, text in ipairs({
    'local x\nreturn #x',
    'local t = {a = {}} return #t, #t.a.b',
    'return #undefined.."x"',
    'local n = 1 return (function() return #n end)()',
    'local function f() end return #f()',
  }) do
    check.recorded((select(2, pcall(loadstring(text))):gsub('.*: ', '')))
  end
end)

check.test('commands and files', function()
  check.equal({ os.execute('exit 3') }, { nil, 'exit', 3 })
  check.equal({ os.execute('true') }, { true, 'exit', 0 })
  check.equal({ os.execute('kill -9 $$') }, { nil, 'signal', 9 })
  check.equal(os.execute(), true)
  local pipe = io.popen('exit 2')
  check.equal({ pipe:close() }, { nil, 'exit', 2 })
  check.equal(io.type(pipe), 'closed file')
  check.fails('closed file', pipe.close, pipe)
  check.equal({ io.close(io.popen('cat > /dev/null', 'w'):write('x')) }, { true, 'exit', 0 })
  check.equal({ io.open('/dev/null'):write('x') }, { nil, 'Bad file descriptor', 9 })
  local message = check.fails("bad argument #2 to 'write' (string expected, got nil)", function()
    io.tmpfile():write('a', nil)
  end)
  assert(message:find('test_lua52.lua:%d+'), message)
end)

check.test('threads and old names', function()
  local main, is_main = coroutine.running()
  check.equal(
    { type(main), is_main, select(2, coroutine.wrap(coroutine.running)()) },
    { 'thread', true, false }
  )
  check.equal(debug.setmetatable({ 1 }, nil), { 1 })
  check.equal(('a b'):gfind('%a')(), 'a')
  check.equal(('%d %x'):format(1.5, 10.9), '1 a')
end)
