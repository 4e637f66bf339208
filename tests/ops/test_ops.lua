-- Derives the checks of every op from its record in records.lua.
local check = require('check')
local digest = require('digest')

local folder = debug.getinfo(1, 'S').source:match('^@(.*)/')
package.path = folder .. '/?.lua;' .. package.path
local records, samples = require('records'), require('samples')

local TYPES = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Float', 'Double' }
-- Torch7 keeps these functions outside the tables of each type.
local UNTYPED = 'chunk expand expandAs permute repeatTensor split totable view viewAs'

-- Torch7's own tests leave stand-ins of these names on HalfTensor.
local STAND_INS = 'abs add fill max mean reshape'

local function lists(names, name)
  return names:find('%f[%w]' .. name .. '%f[%W]')
end

local function pack(...)
  return { n = select('#', ...), ... }
end

local function joined(first, second)
  local all = { unpack(first) }
  for _, value in ipairs(second) do
    all[#all + 1] = value
  end
  return all
end

local function map(list, transform)
  local mapped = {}
  for i, value in ipairs(list) do
    mapped[i] = transform(value)
  end
  return mapped
end

local function on_tensors(transform)
  return function(value)
    return torch.isTensor(value) and value:dim() > 0 and transform(value) or value
  end
end

-- An op for one element type.
local Op = {}
Op.__index = Op

local function op_of(full_name, type_name)
  local owner, name = full_name:match('^(%a+)%.(.*)$')
  local class = torch.getmetatable('torch.' .. type_name .. (owner or 'Tensor'))
  name = name or full_name
  local op = { name = name, type = type_name, record = records[full_name], method = class[name] }
  if not owner and type_name == 'Half' and lists(STAND_INS, name) then
    return nil
  elseif not owner and lists(UNTYPED, name) then
    op.call = torch[name]
  elseif not owner and class.torch and class.torch[name] then
    op.call, op.typed = torch[name], class.torch[name]
  end
  return (op.call or op.method) and setmetatable(op, Op)
end

function Op:build(sample)
  return map(sample, function(argument)
    return samples.build(argument, self.type)
  end)
end

-- Returns what a call gives, as a list, or nil and the error.
function Op:try(arguments, callee)
  torch.setdefaulttensortype('torch.' .. self.type .. 'Tensor')
  torch.manualSeed(7)
  local outcome = pack(pcall(callee or self.call or self.method, unpack(arguments)))
  torch.setdefaulttensortype('torch.DoubleTensor')
  if not outcome[1] then
    return nil, outcome[2]
  elseif self.record.observe then
    return { self.record.observe(arguments[1], unpack(outcome, 2, outcome.n)) }
  elseif (self.record.differs or {}).returned then
    return { arguments[1] }
  end
  return { unpack(outcome, 2, outcome.n) }
end

local function agree(a, b)
  return a and b and digest.agree(digest.of(a), digest.of(b), 1e-4)
end

-- The results that `expected` says the op has, each made by `make` from the expected one.
local function results_like(expected, make)
  return torch.isTensor(expected[1]) and map(expected, make) or {}
end

local function new_like(x)
  return x.new()
end

local function zeros_like(x)
  return x:clone():zero()
end

local function is_same_object(a, b)
  return type(a) == 'userdata' and type(b) == 'userdata' and torch.pointer(a) == torch.pointer(b)
end

-- One letter for each other way to call the op: F fails, D differs, S gives the same, and R gives
-- the same in its first argument. The ways are the method, then the function and the method with
-- results given.
function Op:variants(sample, expected)
  local function letter(callee, given)
    local make = self.record.sized and zeros_like or new_like
    local arguments = joined(given and results_like(expected, make) or {}, self:build(sample))
    local actual = callee and self:try(arguments, callee)
    -- Torch7's methods that are called on a result return their last argument.
    actual = actual and given and self.record.result and { arguments[1] } or actual
    return not actual and 'F'
      or not agree(actual, expected) and 'D'
      or is_same_object(actual[1], arguments[1]) and 'R'
      or 'S'
  end
  local method = (self.call or self.record.result) and self.method
  return letter(self.method) .. letter(self.call, true) .. letter(method, true)
end

local function each_op(name, visit)
  for _, type_name in ipairs(TYPES) do
    local op = op_of(name, type_name)
    if op then
      visit(op)
    end
  end
end

local function expected_arguments(callee)
  local _, problem = pcall(callee, true, true)
  return tostring(problem):match('expected arguments: ([^\n]*)')
end

-- What each sample gives when all its tensors are empty.
local function outcomes_when_empty(op)
  return map(op.record, function(sample)
    return op:try(map(op:build(sample), on_tensors(new_like))) or 'fails'
  end)
end

local function check_against_torch7(name)
  local record = records[name]
  if not (record.differs or {}).empty and op_of(name, 'Double') then
    check.recorded(outcomes_when_empty(op_of(name, 'Double')))
  end
  for _, sample in ipairs(record) do
    local exact, single, variants = {}, {}, nil
    each_op(name, function(op)
      local outcome = op:try(op:build(sample))
      local found = outcome
      if package.loaded.on_device and not record.layout then
        found = require('on_device').try(op, op:build(sample))
      end
      table.insert(op.type == 'Float' and single or exact, found or 'fails')
      variants = outcome and op:variants(sample, outcome) or variants
    end)
    assert(variants, 'a sample fails for every type')
    check.recorded({ variants, exact }, 1e-8)
    check.recorded(single, 1e-4)
  end
  for _, type_name in ipairs({ 'Int', 'Float' }) do
    local op = op_of(name, type_name)
    if op and op.typed and not (record.differs or {}).text then
      local text = expected_arguments(op.typed)
      local method_text = op.method and expected_arguments(op.method)
      local both = text .. (method_text == text and '' or ' / ' .. tostring(method_text))
      check.recorded((both:gsub(type_name .. 'Tensor', 'T')))
    end
  end
end

local function require_agreement(op, what, expected, actual, problem)
  if not agree(actual, expected) then
    local got = actual and digest.of(actual) or problem
    error(('%s, %s: expected %s, got %s'):format(op.type, what, digest.of(expected), got), 0)
  end
end

-- Results of the wrong size, strided ones, and ones that are also an input.
local function check_given_results(op, sample, expected)
  local callee = op.call or op.method
  local function call_with(what, results, arguments)
    require_agreement(op, what, expected, op:try(joined(results, arguments), callee))
    require_agreement(op, what .. ' afterwards', expected, results)
  end
  local function oversized(x)
    return x:dim() > 0 and x.new(x:nElement() + 2, 2) or x.new()
  end
  if not op.record.sized then
    call_with('oversized results', results_like(expected, oversized), op:build(sample))
  end
  call_with(
    'strided results',
    results_like(expected, on_tensors(samples.strided)),
    op:build(sample)
  )
  for position = 1, #sample do
    local arguments, results = op:build(sample), results_like(expected, new_like)
    if
      torch.type(arguments[position]) == torch.type(results[1])
      and (not op.record.sized or arguments[position]:isSameSizeAs(expected[1]))
    then
      results[1] = arguments[position]
      call_with('argument ' .. position .. ' as the result', results, arguments)
    end
  end
end

local function check_layouts(op, sample)
  local expected = op:try(op:build(sample))
  if not expected or op.record.layout then
    return
  end
  local strided = map(op:build(sample), on_tensors(samples.strided))
  require_agreement(op, 'strided inputs', expected, op:try(strided))
  local takes_results = op:variants(sample, expected):sub(op.call and 2 or 3):find('^R')
  local arguments = op:build(sample)
  local is_new = torch.isTensor(expected[1])
    and not is_same_object(op:try(arguments)[1], arguments[1])
  if takes_results and is_new then
    check_given_results(op, sample, expected)
  end
end

local ODD_NUMBERS = { 0, -1, 0.5, 2 ^ 62, -2 ^ 63, 1 / 0, 0 / 0 }

local function odd_values(argument)
  if type(argument) == 'number' then
    return ODD_NUMBERS
  elseif not torch.isTensor(argument) then
    return { true, 'text', {} }
  end
  local shrunk, other = argument:clone(), torch.type(argument):find('Short') and 'int' or 'short'
  if shrunk:storage() then
    shrunk:storage():resize(0)
  end
  local one = argument.new({ 1 })
  return { argument.new(), one, one:view(1, 1, 1, 1, 1), shrunk, one[other](one), {}, true }
end

-- Whatever an argument is, the call works or raises one of our own errors at the caller.
local function check_odd_arguments(op, sample)
  for position, argument in ipairs(op:build(sample)) do
    for _, value in ipairs(odd_values(argument)) do
      local arguments = op:build(sample)
      arguments[position] = value
      local ok, problem = pcall(op.call or op.method, unpack(arguments))
      if
        not ok and (problem:find('attempt to') or problem:find('%.lua:') or problem:find('Error:'))
      then
        error(('argument %d as %s: %s'):format(position, torch.type(value), problem), 0)
      end
    end
  end
end

-- The error names its cause, and the arguments are as they were.
local function check_refusal(op, bad)
  local sample = { unpack(bad, 2) }
  local arguments = op:build(sample)
  check.fails(bad[1], op.call or op.method, unpack(arguments))
  check.equal(arguments, op:build(sample))
end

local function check_own(name)
  local record, last = records[name], nil
  each_op(name, function(op)
    for _, sample in ipairs(record) do
      check_layouts(op, sample)
    end
    last = op
  end)
  assert(record.formula or not (record.differs or {}).all, 'the record needs a formula')
  for _, sample in ipairs(record) do
    if record.formula then
      local expected = { record.formula(unpack(last:build(sample))) }
      require_agreement(last, 'its formula', expected, last:try(last:build(sample)))
    end
    check_odd_arguments(last, sample)
    if op_of(name, 'Long') then
      check_odd_arguments(op_of(name, 'Long'), sample)
    end
  end
  for _, bad in ipairs(record.bad or {}) do
    check_refusal(last, bad)
  end
  -- elementSize also works on a class, so it looks at no argument, and type names any value's class.
  if not (name:find('elementSize$') or name == 'type') then
    check.fails('invalid arguments: boolean', last.typed or last.method, true)
  end
end

local names = {}
for name in pairs(records) do
  names[#names + 1] = name
end
table.sort(names)

for _, name in ipairs(names) do
  if not (records[name].differs or {}).all then
    check.test(name, function()
      check_against_torch7(name)
    end)
  end
  check.own(name .. ' with other layouts and bad arguments', function()
    check_own(name)
  end)
end
