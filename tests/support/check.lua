-- The Lua tests' vocabulary. It is plain Torch7 Lua, so the real Torch7 can run the same tests and
-- record the values that `check.recorded` compares with (see record.lua).
local digest = require('digest')

local check = {}

local cases, names = {}, {}
local records, records_path, running, recording

local function declare(name, body, own)
  assert(not cases[name], 'two tests are named ' .. name)
  cases[name], names[#names + 1] = { body = body, own = own }, name
end

-- A test that Torch7 passes too.
function check.test(name, body)
  declare(name, body, false)
end

-- A test of what only luatorch does, such as its own error messages.
function check.own(name, body)
  declare(name, body, true)
end

local function show(value)
  return digest.of(value):sub(1, 400)
end

local function near(a, b, tolerance)
  return a == b or a ~= a and b ~= b or math.abs(a - b) / math.max(1, math.abs(b)) <= tolerance
end

local function same_tensors(a, b, tolerance)
  if torch.type(a) ~= torch.type(b) or not a:isSameSizeAs(b) then
    return false
  end
  local count = a:nElement()
  local x, y = torch.DoubleTensor(count), torch.DoubleTensor(count)
  x:copy(a)
  y:copy(b)
  for i = 1, count do
    if not near(x[i], y[i], tolerance) then
      return false, (' (element %d is %.17g, not %.17g)'):format(i, x[i], y[i])
    end
  end
  return true
end

local function same(a, b, tolerance)
  if torch.isTensor(a) and type(b) == 'table' then
    return same_tensors(a, a.new(b), tolerance)
  elseif torch.isTensor(a) and torch.isTensor(b) then
    return same_tensors(a, b, tolerance)
  elseif torch.isStorage(a) then
    return same(a:totable(), torch.isStorage(b) and b:totable() or b, tolerance)
  elseif type(a) == 'number' and type(b) == 'number' then
    return near(a, b, tolerance)
  elseif type(a) ~= 'table' or type(b) ~= 'table' or rawequal(a, b) then
    return a == b
  end
  for key in pairs(b) do
    if a[key] == nil then
      return false, ' (no key ' .. tostring(key) .. ')'
    end
  end
  for key, value in pairs(a) do
    local ok, detail = same(value, b[key], tolerance)
    if not ok then
      return false, ' (at key ' .. tostring(key) .. ')' .. (detail or '')
    end
  end
  return true
end

local function compare(actual, expected, tolerance)
  local ok, detail = same(actual, expected, tolerance)
  if not ok then
    error(('expected %s\n     got %s%s'):format(show(expected), show(actual), detail or ''), 3)
  end
end

-- Deep equality. NaN equals NaN, and a nested list can stand for an expected tensor or storage.
function check.equal(actual, expected)
  compare(actual, expected, 0)
end

-- The same within `tolerance`, which is absolute below 1 and relative above.
function check.close(actual, expected, tolerance)
  compare(actual, expected, tolerance or 1e-9)
end

-- `body(...)` must raise an error that contains the plain text `text`. Returns the message.
function check.fails(text, body, ...)
  local ok, message = pcall(body, ...)
  if ok or not tostring(message):find(text, 1, true) then
    error(('expected an error with %q, got %s'):format(text, ok and 'none' or tostring(message)), 2)
  end
  return message
end

-- A DoubleTensor of these sizes with values in (-1, 1) that depend only on `seed`.
function check.sample(seed, ...)
  local tensor, draw = torch.DoubleTensor(...), digest.stream(seed)
  local storage = tensor:storage()
  for i = 1, tensor:nElement() do
    storage[i] = draw()
  end
  return tensor
end

-- Compares a value with what Torch7 gave at the same point of the same test.
function check.recorded(value, tolerance)
  running.count = running.count + 1
  local key, line = running.name .. ' #' .. running.count, digest.of(value)
  if recording then
    recording[#recording + 1] = key .. '\t' .. line .. '\n'
  elseif not records[key] then
    error('nothing is recorded for ' .. key .. ' in ' .. records_path, 2)
  elseif
    not digest.agree(line, records[key], tolerance or line:find('Float%[') and 1e-4 or 1e-8)
  then
    error(('%s\nTorch7 gave %s\n        got %s'):format(key, records[key], line), 2)
  end
end

-- Loads a test file, and returns the names of its tests.
function check.load(path)
  records, records_path = {}, path:gsub('test_([^/]*)%.lua$', 'recorded/%1.txt')
  local file = io.open(records_path)
  if file then
    for key, line in file:read('*a'):gmatch('([^\t\n]*)\t([^\n]*)') do
      records[key] = line
    end
    file:close()
  end
  dofile(path)
  return names
end

function check.run(name)
  running = { name = name, count = 0 }
  torch.setdefaulttensortype('torch.DoubleTensor')
  cases[name].body()
end

-- Runs every test that Torch7 can, and writes what they record. Returns how many failed.
function check.record(path)
  local failures = 0
  recording = {}
  for _, name in ipairs(check.load(path)) do
    if not cases[name].own then
      local ok, problem = pcall(check.run, name)
      if not ok then
        failures = failures + 1
        io.stderr:write(name, ': ', tostring(problem), '\n')
      end
    end
  end
  if #recording > 0 then
    paths.mkdir(paths.dirname(records_path))
    local file = assert(io.open(records_path, 'w'))
    file:write(table.concat(recording))
    file:close()
  end
  return failures
end

return check
