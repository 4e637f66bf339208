-- luacheck: globals class dir file lapp List path pretty stringx tablex utils
local check = require('check')

-- Records the results of each line, an expression, under its own text.
local function record_lines(text)
  for line in text:gmatch('%s*([^\n]+)') do
    check.recorded({ line:sub(1, 16), assert(loadstring('return ' .. line))() })
  end
end

check.test('path', function()
  for _, name in ipairs({
    '',
    '/',
    'a',
    '/a',
    'a/',
    'a.b/c',
    '.rc',
    '/a//b/../c.tar.gz',
    '../a/./..',
    '//a',
  }) do
    check.recorded({
      { path.splitpath(name) },
      { path.splitext(name) },
      path.normpath(name),
      path.join('x', name, 'y'),
      path.join(name, 'y'),
      path.abspath(name:gsub('^/$', '/z'), '/p/q'),
    })
  end
  record_lines(
    [[
    path.relpath('/a/b/c', '/a/d'), path.relpath('/a/b', '/a'), path.isabs('a'), path.extension('a.b')
    path.common_prefix('/a/bc', '/a/bd'), path.common_prefix('/a/b', '/a/b/c')
    path.exists('/'), path.exists('/none'), path.isdir('/'), path.isfile('/'), path.getmtime('/none')]]
  )
end)

check.test('dir and file', function()
  local root = paths.tmpname()
  local function relative(names)
    return List(names):map(path.relpath, root):sort()
  end
  assert(dir.makepath(root .. '/a/b') and dir.makepath(root .. '/a'))
  assert(file.write(root .. "/it's $x.txt", 'one\n\ntwo\n'))
  assert(file.copy(root .. "/it's $x.txt", root .. '/a/b/c.txt'))
  assert(file.write(root .. '/d.png', '\0\255') and file.move(root .. '/d.png', root .. '/a'))
  check.recorded({
    relative(dir.getfiles(root, '*.t?t')),
    relative(dir.getdirectories(root)),
    relative(dir.getallfiles(root)),
    relative(dir.getallfiles(root, '*.png')),
    file.read(root .. '/a/d.png'),
    utils.readlines(root .. '/a/b/c.txt'),
    path.getsize(root .. '/a/d.png'),
  })
  check.equal(dir.rmtree(root), true)
  check.equal({ file.read(root) }, { nil, root .. ': No such file or directory' })
  check.fails('not a directory', dir.getfiles, root)
end)

check.test('tablex', function()
  record_lines(
    [[
    tablex.copy{1, a = 2}, tablex.deepcopy{{1}, a = {b = {}}}, tablex.update({a = 1}, {a = 2, b = 3})
    tablex.merge({a = 1, b = 2}, {b = 3, c = 4}), tablex.merge({a = 1, b = 2}, {b = 3, c = 4}, true)
    tablex.difference({a = 1, b = 2}, {b = 3, c = 4}, true), tablex.size{1, a = 2}
    tablex.find({1, 2, 1}, 1, 2), tablex.rfind({1, 2, 1}, 1, -2), tablex.find({}, 1), tablex.find_if({1, 5}, '>', 2)
    tablex.insertvalues({1, 4}, 2, {2, 3}), tablex.insertvalues({1}, {2}), tablex.removevalues({1, 2, 3, 4}, 2, 3)
    tablex.map('*', {1, a = 2}, 2), tablex.imap('|x| x > 1 or nil', {1, 2}), tablex.map2('+', {1, 2}, {3, 4})
    tablex.zip({1, 2, 3}, {4, 5}), tablex.imap2('-', {1, 2, 3}, {1, 1}), tablex.reduce('..', {1, 2}, 0)
    tablex.pairmap(function(k, v) return k, v end, {a = 'b'}), tablex.filter({1, 2, 3}, '~=', 2)
    tablex.range(5, 1, -2), tablex.sub({1, 2, 3}, -2), tablex.new(2, 7), tablex.index_by({4, 5, 6}, {3, 1})
    tablex.keys{a = 1}:join(), tablex.values{a = 1}, tablex.count_map{'a', 'b', 'a'}, tablex.index_map{'a'}
    tablex.deepcompare({{1}}, {{1.01}}, false, 0.1), tablex.deepcompare({1}, {1, 2}), tablex.compare({1}, {1}, '==')
    tablex.compare_no_order({1, 2, 2}, {2, 1, 2}), tablex.compare_no_order({1, 1}, {1, 2})
    tablex.search({a = {b = 5}}, 5)
    tablex.icopy({1, 2, 3, 4}, {8, 9}, 2), tablex.move({1, 2, 3}, {8, 9}), tablex.sortv{a = 2, b = 1}()]]
  )
end)

check.test('stringx and utils', function()
  for _, text in ipairs({ '', ',', ' a  b ', 'a,b,,', 'ab,AB\tc\r\n\nd\n', '12' }) do
    check.recorded({
      { stringx.split(text), stringx.split(text, ','), stringx.split(text, ',', 2) },
      {
        utils.split(text),
        utils.split(text, ','),
        stringx.splitlines(text),
        stringx.splitlines(text, true),
      },
      {
        stringx.strip(text),
        stringx.rstrip(text, ',b'),
        stringx.title(text),
        stringx.expandtabs(text, 4),
      },
      { stringx.center(text, 7, '*'), stringx.rjust(text, 3, '0'), stringx.shorten(text, 5, true) },
      {
        stringx.count(text, ','),
        stringx.rfind(text, ',') or 0,
        stringx.isdigit(text),
        stringx.islower(text),
      },
      {
        { stringx.partition(text, ',') },
        { stringx.rpartition(text, ',') },
        stringx.endswith(text, { 'x', ',' }),
      },
    })
  end
  record_lines([[
    stringx.replace('a.b.c', '.', '%', 1), stringx.startswith('ab', 'a'), stringx.join('-', {1, 2})
    stringx.fill('one two three four', 9), stringx.indent('a\nb', 2), stringx.dedent('  a\n   b')
    stringx.Template('$a ${b}c'):substitute{a = 1, b = 2}
    '%s-%d' % {'a', 2}, '$a ${b} $c' % {a = 1, b = 'x'}, '%5.2f' % 1
    utils.escape('a.b-'), utils.quote_arg{'a', "b'c", ''}, utils.executeex('echo a; exit 2')]])
end)

check.test('List, Set and Map', function()
  record_lines([[
    tostring(List{3, 1, 2}:sorted():append(4):reverse() .. {'a'}), List'abc':slice(2), List.range(3):map('*', 2)
    List{1, 2, 3, 4}:chop(2, 3):extend{5}:put(0):remove_value(1), List{1, 2} == List{1, 2}, List{1, 2, 3}:minmax()
    List{1, 2, 3}:slice_assign(2, 2, {7, 8}), List{1, 2, 3}:partition('|x| x % 2'), List{'a'}:mapm('upper')
    List{1, 1}:count(1), List{1}:contains(2), List{1, 2}:pop(), List.split('a b'):concat('+'), List{1, 2}:reduce('+')
    Set{'a', 'b'} * Set{'b'}, Set{'a'} + Set{'b'}, Set{'a', 'b'} ^ Set{'b', 'c'}, Set{1} < Set{1, 2}, #Set{5, 6}
    tostring(Set{1}), tostring(Map{a = 'x'}), Map{a = 1}:items(), Map{a = 1}:setdefault('b', 2)]])
end)

check.test('pretty', function()
  record_lines(
    [[
    pretty.write{1, 'a\n', {2, {}}, x = {y = true}, ['a b'] = 1.5, [5] = 1, ['end'] = 2^53}
    pretty.write({1, {2}, a = 'x"'}, ''), pretty.write({1, a = {1}}, ' ', true)
    pretty.read('{1, a = {"function"}}'), pretty.load('a = 1'), pretty.read('{function() end}')
    pretty.number(1234567), pretty.number(2048, 'M', 2), pretty.number(123456, 'T'), pretty.number(12)]]
  )
end)

check.test('class', function()
  local Animal = class()
  function Animal:_init(name)
    self.name = name
  end
  function Animal:speak()
    return self.name .. ' speaks'
  end
  local Cat = class(class(Animal))
  function Cat:_init(name)
    self:super(name .. '!')
  end
  local Lion = class.TestLion(Cat)
  function Lion:_init()
    self:super('Leo')
  end
  local lion = _G.TestLion()
  check.equal(
    { lion:speak(), lion:is_a(Animal), Lion:class_of(Cat('x')) },
    { 'Leo! speaks', true, false }
  )
  check.equal({ lion.super, tostring(lion):match('%a+') }, { nil, 'TestLion' })
  local Box = class(class.properties)
  function Box:set_size(size)
    self._size = size * 2
  end
  local box = Box()
  box.size = 2
  check.equal(box.size, 4)
end)

check.test('lapp types and values', function()
  lapp.show_usage_error = 'throw'
  lapp.add_type('list', function(word)
    return stringx.split(word, ',')
  end)
  local specifications = [[
    | (default false) | (default true) | (default nil) | (default 'false') | (default "5") | (boolean)
    | (boolean default false) | (boolean default true) | (optional boolean) | (string default true)
    | (string default 5) | (number default 1e3) | (number default x) | (1|2 default 1) | (default a b)
    | (0.5..2 default 1) | (list default a,b) | (list default 1) | (optional number) | (default -1)
    | (default '') | (default 0x10) | text (default 1) | ... (default 2) | (default (a)) | (string)]]
  for specification in specifications:gsub('%s+|', '\n'):gmatch('\n([^\n]*)') do
    for _, line in ipairs({ '', '--x', '--x 2', '--x=false', '--x false a', '-- a b', 'a -- -b' }) do
      local usage = ('  --x %s help\n  <in put2> (default z) input\n'):format(specification)
      local ok, result = pcall(lapp, usage, stringx.split(line))
      check.recorded({ specification, line, ok and result or 'refused' })
    end
  end
end)

check.test('lapp', function()
  local usage = [[
Trains - and tests.
  -s,--save          (default "logs")  where (to save)
  -n, --network      (default "")      reload
  -m                 (default convnet) model
  -f,--full                            everything
  -r,--learningRate  (default 0.05)    rate
  --coef-L1          (default 0)       penalty
  --on               (default true)    a switch
  -k                 (1..5 default 2)  depth
  -e                 (slow|fast default slow)
  --extra            (optional string)
  <scale>            (number)          required
  <rest...>          (default 1)       others
]]
  lapp.show_usage_error = 'throw'
  for line in
    ('2 | -f -r -1 --save=z -k5 -e fast --coef-L1 1e-3 2 3 4 | -fs y 1 --on | | -z | -r x | -r | -k 9 | -e q'):gmatch(
      '[^|]+'
    )
  do
    local ok, result = pcall(lapp, usage, stringx.split(line))
    check.recorded(ok and result or result:match('%S+ %S+$'))
  end
end)

check.test('import_into names the command for a module that is not built in', function()
  local pl = require('pl.import_into')()
  local ok, problem = pcall(function()
    return pl.seq
  end)
  assert(not ok and problem:find('luatorch rocks install penlight', 1, true))
  check.equal(pl.no_such_module, nil)
end)
