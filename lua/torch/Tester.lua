-- torch.Tester runs unit tests and reports on them. torch.TestSuite() is a table of tests that
-- refuses a name twice.
local colors = require('sys.colors')
local errors = require('luatorch.errors')

local raise = errors.raise

local Tester = torch.class('torch.Tester')

for name, assertion in pairs(require('torch.tester.assertions')) do
  Tester[name] = assertion
end

local WIDTH = 80
local RULE = ('-'):rep(WIDTH) .. '\n'
local STATUS_COLORS =
  { WAIT = 'cyan', PASS = 'green', FAIL = 'red', ERROR = 'magenta', SKIP = 'yellow' }
local FIXTURES = { _setUp = true, _tearDown = true }

-- A table of tests for torch.Tester, which refuses a name twice.
function torch.TestSuite()
  local tests = {}
  return setmetatable({ __tests = tests, __isTestSuite = true }, {
    __index = tests,
    __newindex = function(_, name, test)
      if tests[name] ~= nil then
        raise('Test %s is already defined.', tostring(name))
      end
      tests[name] = test
    end,
  })
end

local function reset(self)
  self.assertionPass, self.assertionFail, self.testError, self.haveWarning = {}, {}, {}, {}
  self.countasserts = 0
end

function Tester:__init()
  self.tests, self.disabledTests, self.errors, self.warnings = {}, {}, {}, {}
  self._currentTestName, self._assertTensorEqIgnoresDims = '', true
  reset(self)
end

for method, field in pairs({
  setEarlyAbort = 'earlyAbort',
  setRethrowErrors = 'rethrow',
  setSummaryOnly = 'summaryOnly',
}) do
  Tester[method] = function(self, value)
    self[field] = value
  end
end

-- Adds a function under a name, or a table of them. Those named _setUp and _tearDown run before and
-- after each test.
function Tester:add(test, name)
  if type(test) == 'table' then
    if name ~= nil then
      raise('Name parameter is forbidden for a table of tests, since its use is ambiguous')
    elseif not test.__isTestSuite then
      self:_warning('Should use TestSuite rather than plain lua table')
    end
    for key, member in pairs(test.__isTestSuite and test.__tests or test) do
      if type(member) == 'table' then
        raise('Nested sets of tests are not supported')
      end
      self:add(member, key)
    end
  elseif type(test) ~= 'function' then
    raise('Only tables of functions and functions supported')
  elseif FIXTURES[name] then
    if self[name] then
      raise('Only one %s function allowed', name == '_setUp' and 'set-up' or 'tear-down')
    end
    self[name] = test
  else
    name = name or 'unknown'
    if self.tests[name] then
      raise('Test with name %s already exists!', name)
    end
    self.tests[name] = test
  end
  return self
end

local function as_list(names)
  return type(names) == 'table' and names or { names }
end

function Tester:disable(names)
  for _, name in ipairs(as_list(names)) do
    self.disabledTests[name] = self.tests[name] and true or raise("Unrecognized test '%s'", name)
  end
  return self
end

local function count(self, tally)
  local name = self._currentTestName
  tally[name] = (tally[name] or 0) + 1
  self.countasserts = self.countasserts + 1
end

local function located(self, message)
  local stack = errors.traceback(1):gsub('\n\t%[C%][^\n]*', '')
  return self._currentTestName .. '\n' .. message .. '\n' .. stack
end

-- Every assertion ends here, where subclasses such as totem's step in.
function Tester:_assert_sub(holds, message)
  if holds then
    return self:_success()
  end
  return self:_failure(message)
end

function Tester:_success()
  count(self, self.assertionPass)
  return true
end

function Tester:_failure(message)
  if self.rethrow then
    raise(message)
  end
  count(self, self.assertionFail)
  self.errors[#self.errors + 1] = located(self, message)
  return false
end

-- A test gives each warning once.
function Tester:_warning(message)
  local given = self.haveWarning[self._currentTestName] or {}
  if not given[message] then
    self.warnings[#self.warnings + 1] = located(self, message)
  end
  given[message], self.haveWarning[self._currentTestName] = true, given
end

local function select_tests(self, patterns)
  local chosen, names = {}, {}
  for _, pattern in ipairs(as_list(patterns or '')) do
    local found = pattern == ''
    for name in pairs(self.tests) do
      if name == pattern or tostring(name):find(pattern) then
        names[#names + 1] = not chosen[name] and name or nil
        chosen[name], found = true, true
      end
    end
    if not found then
      raise("Couldn't find test '%s'", pattern)
    end
  end
  table.sort(names, function(a, b)
    return tostring(a) < tostring(b)
  end)
  return names
end

local function with_traceback(problem)
  return errors.describe(problem) .. '\n' .. errors.traceback(2) .. '\n'
end

local function run_test(self, name)
  if self._setUp then
    self._setUp(name)
  end
  if self.rethrow then
    self.tests[name]()
  else
    local ok, problem = xpcall(self.tests[name], with_traceback)
    if not ok then
      self.testError[name] = true
      self.errors[#self.errors + 1] = name .. '\n Function call failed\n' .. tostring(problem)
    end
  end
  if self._tearDown then
    self._tearDown(name)
  end
  collectgarbage()
  return self.testError[name] and 'ERROR' or self.assertionFail[name] and 'FAIL' or 'PASS'
end

local function paint(color, text)
  return colors[color] .. text .. colors.none
end

local function status_line(counter, name, status)
  local room = WIDTH - #counter - #' [PASS]'
  local label = (name .. ' ' .. ('.'):rep(room)):sub(1, room)
  return paint('cyan', counter) .. label .. ' [' .. paint(STATUS_COLORS[status], status) .. ']'
end

local function counted(number, noun)
  return number .. ' ' .. noun .. (number == 1 and '' or 's')
end

local function report(self, total, tally)
  local parts = {
    paint(tally.FAIL > 0 and 'red' or 'green', counted(tally.FAIL, 'failure')),
    paint(tally.ERROR > 0 and 'magenta' or 'green', counted(tally.ERROR, 'error')),
  }
  parts[#parts + 1] = self.warnings[1] and paint('yellow', counted(#self.warnings, 'warning'))
  parts[#parts + 1] = tally.SKIP > 0 and paint('yellow', tally.SKIP .. ' disabled') or nil
  local extent = counted(self.countasserts, 'assert') .. ' in ' .. counted(total, 'test')
  io.write('Completed ' .. extent .. ' with ' .. table.concat(parts, ' and ') .. '\n')
  if not self.summaryOnly and (self.errors[1] or self.warnings[1]) then
    for _, messages in ipairs({ self.errors, self.warnings }) do
      for _, message in ipairs(messages) do
        io.write(RULE .. message .. '\n')
      end
    end
    io.write(RULE)
  end
end

-- Runs all tests in order of name, or those that match a pattern or a list of patterns. Returns 0,
-- or raises an error if any failed.
function Tester:run(patterns)
  local names, tally = select_tests(self, patterns), { PASS = 0, FAIL = 0, ERROR = 0, SKIP = 0 }
  local counter_format = ('%%%dd/%d '):format(#tostring(#names), #names)
  reset(self)
  io.write('Running ' .. counted(#names, 'test') .. '\n')
  for position, name in ipairs(names) do
    local counter = counter_format:format(position)
    self._currentTestName = name
    io.write(status_line(counter, name, 'WAIT'))
    io.flush()
    local status = self.disabledTests[name] and 'SKIP' or run_test(self, name)
    tally[status] = tally[status] + 1
    io.write('\r' .. status_line(counter, name, status) .. '\n')
    if self.haveWarning[name] then
      io.write((' '):rep(WIDTH - #'[+warning]') .. '[' .. paint('yellow', '+warning') .. ']\n')
    end
    if self.earlyAbort and position < #names and tally.FAIL + tally.ERROR > 0 then
      io.write('Aborting on first error, not all tests have been executed\n')
      break
    end
  end
  report(self, #names, tally)
  io.flush()
  if tally.FAIL + tally.ERROR > 0 then
    raise('An error was found while running tests!')
  end
  return 0
end
