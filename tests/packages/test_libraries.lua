local check = require('check')
local cjson = require('cjson')
local digest = require('digest')
local lfs = require('lfs')

check.test('cjson writes', function()
  local cycle = {}
  cycle[1] = cycle
  for _, value in ipairs({
    {},
    { 1, nil, cjson.null, true },
    { [2.5] = { a = 0.1 + 0.2 } },
    { [10] = 2 ^ 53 },
    'a/\0\31\127\200"\\\b',
    { [11] = 1 },
    0 / 0,
    { print },
    { [true] = 1 },
    cycle,
  }) do
    check.recorded({ pcall(cjson.encode, value) })
  end
  local own = cjson.new()
  check.recorded({ own.encode_sparse_array(true, 3) })
  check.recorded({ own.encode_invalid_numbers('null'), own.encode_number_precision(3) })
  check.recorded(own.encode({ 1 / 0, math.pi, { [20] = 1 } }))
  check.equal(cjson.encode_number_precision(), 14)
end)

check.test('cjson reads', function()
  local safe = require('cjson.safe')
  for text in
    ([[
    [1,] | {"a" 1} | {1:1} | {"a":1 2} | [1 null] | 1 2 | "a | "\q" | "\ud800" | tru | [-] | | {"a":1,}
    | [nan,-inf,Infinity,0x10,+1,01,1.,1e2,false] | "\u00e9\ud83d\ude00\u0000\/\n" | { "a" : [ ] , "b":{}}
  ]]):gmatch('[^|]+')
  do
    check.recorded({ safe.decode(text) })
  end
  check.recorded({ safe.decode(('['):rep(1001)) })
  check.equal(cjson.decode('{"a":null}').a, cjson.null)
end)

check.test('cjson round trips random values', function()
  local draw = digest.stream(1)
  local function random_value(depth)
    local kind = depth == 0 and draw() or draw() + 1
    if kind < 0 then
      return math.floor(draw() * 1e6) / 64
    elseif kind < 1 then
      return string.char((draw() + 1) * 127, (draw() + 1) * 32, (draw() + 1) * 64)
    end
    local value = {}
    for i = 1, (draw() + 1) * 3 do
      value[kind < 1.5 and i or tostring(random_value(0))] = random_value(depth - 1)
    end
    return value
  end
  for _ = 1, 200 do
    local value = random_value(4)
    check.equal(cjson.decode(cjson.encode(value)), value)
  end
end)

check.test('lfs', function()
  local start, root = lfs.currentdir(), paths.tmpname()
  assert(lfs.mkdir(root) and lfs.chdir(root))
  local results = {
    { paths.cwd() == root, lfs.mkdir('caf\233') },
    { lfs.mkdir('caf\233') },
    { lfs.mkdir('a/b') },
    { lfs.rmdir('none') },
    { lfs.chdir('none') },
    { lfs.attributes('none') },
    { pcall(lfs.attributes, 'none', 'size') },
    {
      io.open('file', 'w'):write('abc'):close(),
      lfs.touch('file', 5, 9),
      lfs.link('file', 'link', true),
    },
    {
      lfs.attributes('link', 'size'),
      lfs.attributes('link').modification,
      lfs.attributes('file', {}).access,
    },
    { lfs.symlinkattributes('link', 'mode'), lfs.symlinkattributes('link').target },
    { lfs.lock(io.open('file', 'r+'), 'w'), lfs.lock(io.open('file'), 'w') },
  }
  local lock, names = lfs.lock_dir('.'), {}
  results.locked = { lfs.lock_dir('.') }
  lock:free()
  for name in lfs.dir('.') do
    names[name] = lfs.attributes(name, 'mode')
  end
  assert(lfs.chdir(start))
  paths.rmall(root, 'yes')
  check.recorded({ results, names })
  check.fails('cannot open none: No such file or directory', lfs.dir, 'none')
end)

check.own('lua-utf8 counts characters', function()
  local utf8, text = require('lua-utf8'), 'aÉß中😀'
  check.equal({ utf8.byte(text, 1, -1) }, { 97, 0xC9, 0xDF, 0x4E2D, 0x1F600 })
  check.equal(utf8.char(utf8.codepoint(text, 1, -1)), text)
  check.equal(
    { utf8.len(text), utf8.width(text), utf8.offset(text, -1), utf8.charpos(text, 4) },
    { 5, 7, 9, 6, 0x4E2D }
  )
  check.equal({ utf8.len('a\255') }, { nil, 2 })
  check.equal(
    { utf8.sub(text, 2, -3), utf8.reverse('aé'), utf8.lower(text), utf8.upper('é') },
    { 'Éß', 'éa', 'aéß中😀', 'É' }
  )
  check.equal(
    { utf8.insert('éé', 2, 'x'), utf8.remove(text, 2, 4), utf8.escape('%233%x{4e2d}%%') },
    { 'éxé', 'a😀', 'é中%' }
  )
  check.equal({ utf8.find(text, '(%u)%l') }, { 2, 3, 'É' })
  local positions = {}
  for position in utf8.codes(text) do
    positions[#positions + 1] = position
  end
  check.equal(positions, { 1, 2, 4, 6, 9 })
  check.fails('invalid UTF-8 code at byte 2', utf8.sub, 'a\192\128', 1)
end)

check.own("lua-utf8's patterns agree with Lua's, with é standing for e", function()
  local utf8, draw = require('lua-utf8'), digest.stream(2)
  local function random_text(parts, count)
    local text = ''
    for _ = 1, count do
      text = text .. parts[math.floor((draw() + 1) / 2 * #parts) + 1]
    end
    return text
  end
  local function accented(value)
    if type(value) == 'table' then
      return tablex.map(accented, value) -- luacheck: ignore 113
    end
    return type(value) == 'string' and (value:gsub('e', 'é')) or value
  end
  local function results(library, text, wanted)
    local all = {}
    for found in library.gmatch(text, wanted) do
      all[#all + 1] = found
    end
    return {
      all,
      { library.find(text, wanted, 2) },
      { library.match(text, wanted) },
      { library.gsub(text, wanted, '<%0%1>') },
    }
  end
  local items = ('e e* .- %a+ [^e]? [0-9e]+ %S () (.) (%w*) %b() %f[%w] %( [%]-] (e)%1'):split(' ')
  for _ = 1, 1500 do
    local wanted = random_text({ '', '', '^' }, 1)
      .. random_text(items, 3)
      .. random_text({ '', '', '$' }, 1)
    local text = random_text({ 'e', 'e', 'B', '1', ' ', '(', ')', '-' }, 7)
    local ok, expected = pcall(results, string, text, wanted)
    if ok and not wanted:find('%(%).*%%1') then
      check.equal(results(utf8, accented(text), accented(wanted)), accented(expected))
    end
  end
end)
