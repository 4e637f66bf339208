-- The assertions of torch.Tester. Each takes an optional message and, where numbers are compared, an
-- optional tolerance, in either order, and returns whether it held.
local compare = require('torch.tester.compare')
local raise = require('luatorch.errors').raise

local assertions = {}

-- `default` is the tolerance of an assertion that takes one.
local function read_extras(default, ...)
  local message, tolerance
  for i = 1, select('#', ...) do
    local extra = select(i, ...)
    if type(extra) == 'string' and not message then
      message = extra
    elseif type(extra) == 'number' and default and not tolerance then
      tolerance = extra >= 0 and extra or raise('tolerance cannot be negative')
    elseif extra ~= nil then
      raise('Unexpected arguments passed to test function: %s', tostring(extra))
    end
  end
  return message, tolerance or default
end

local function conclude(tester, holds, message, sentence, ...)
  if holds then
    return tester:_assert_sub(true)
  end
  sentence = select('#', ...) > 0 and sentence:format(...) or sentence
  return tester:_assert_sub(false, (message and message:gsub('\n?$', '\n', 1) or '') .. sentence)
end

function assertions:assert(condition, ...)
  local message = read_extras(nil, ...)
  if type(condition) ~= 'boolean' then
    self:_warning(
      ' :assert should only be used for boolean conditions. To check for non-nil variables, '
        .. 'do this explicitly: Tester:assert(var ~= nil).'
    )
  end
  return conclude(self, condition, message, 'BOOL violation condition=%s', condition)
end

local function relation(name, sentence, holds)
  assertions[name] = function(self, a, b, ...)
    if (name == 'assertne') and (type(a) == 'table' or type(a) == 'userdata') then
      self:_warning(
        ' :assertne should only be used to compare basic lua objects (numbers, booleans, etc). '
          .. 'Consider using either :assertGeneralNe or :assert(a ~= b).'
      )
    end
    return conclude(self, holds(a, b), read_extras(nil, ...), sentence, a, b)
  end
end

-- stylua: ignore start
relation('assertlt', 'LT failed: %s >= %s', function(a, b) return a < b end)
relation('assertgt', 'GT failed: %s <= %s', function(a, b) return a > b end)
relation('assertle', 'LE failed: %s > %s', function(a, b) return a <= b end)
relation('assertge', 'GE failed: %s < %s', function(a, b) return a >= b end)
relation('asserteq', 'EQ failed: %s ~= %s', function(a, b) return a == b end)
relation('assertne', 'NE failed: %s == %s', function(a, b) return a ~= b end)
-- stylua: ignore end

function assertions:assertalmosteq(a, b, ...)
  local message, tolerance = read_extras(1e-16, ...)
  local sentence = 'ALMOST_EQ failed: %s ~= %s with tolerance=%s'
  return conclude(self, math.abs(a - b) <= tolerance, message, sentence, a, b, tolerance)
end

-- Declares <name>Eq and <name>Ne from a function that is given the tester, two values and a tolerance.
local function equality(name, are_equal)
  for suffix, wanted in pairs({ Eq = true, Ne = false }) do
    assertions[name .. suffix] = function(self, a, b, ...)
      local message, tolerance = read_extras(0, ...)
      local equal, sentence = are_equal(self, a, b, tolerance)
      return conclude(self, equal == wanted, message, sentence)
    end
  end
end

local function require_both(kind, accepts, a, b)
  if not accepts(a) then
    raise('First argument should be a %s, got %s', kind, torch.type(a))
  elseif not accepts(b) then
    raise('Second argument should be a %s, got %s', kind, torch.type(b))
  end
end

equality('assertGeneral', function(_, a, b, tolerance)
  return compare.values(a, b, tolerance)
end)

equality('assertTable', function(_, a, b, tolerance)
  require_both('Table', function(value)
    return type(value) == 'table'
  end, a, b)
  return compare.values(a, b, tolerance)
end)

equality('assertTensor', function(tester, a, b, tolerance)
  require_both('Tensor', torch.isTensor, a, b)
  local equal, sentence = compare.tensors(a, b, tolerance, tester._assertTensorEqIgnoresDims)
  if equal and not a:isSameSizeAs(b) then
    tester:_warning(
      'Tensors have the same content but different dimensions. For backwards compatibility, '
        .. 'they are considered equal, but this may change in the future. Consider using :eq '
        .. 'to check for equality instead.'
    )
  end
  return equal, sentence
end)

assertions.eq, assertions.ne = assertions.assertGeneralEq, assertions.assertGeneralNe

function assertions:assertErrorObj(body, accepts, ...)
  local message = read_extras(nil, ...)
  local ok, problem = pcall(body)
  return conclude(self, not ok and accepts(problem), message, 'ERROR violation: err=%s', problem)
end

function assertions:assertNoError(body, ...)
  local message = read_extras(nil, ...)
  local ok, problem = pcall(body)
  return conclude(self, ok, message, 'ERROR violation: err=%s', problem)
end

function assertions:assertError(body, ...)
  return self:assertErrorObj(body, function()
    return true
  end, ...)
end

function assertions:assertErrorMsg(body, expected, ...)
  return self:assertErrorObj(body, function(problem)
    return problem == expected
  end, ...)
end

function assertions:assertErrorPattern(body, pattern, ...)
  return self:assertErrorObj(body, function(problem)
    return tostring(problem):find(pattern)
  end, ...)
end

return assertions
