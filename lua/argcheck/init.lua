-- Checked, named and overloaded arguments.
local doc = require('argcheck.doc')
local env = require('argcheck.env')
local forms = require('argcheck.forms')
local raise = require('luatorch.errors').raise
local usage = require('argcheck.usage')

local overloads_of = setmetatable({}, { __mode = 'k' })

local OPTION_TYPES = { help = 'string', doc = 'string', chain = 'function', overload = 'function' }
local RULE_TYPES = {
  type = 'string',
  help = 'string',
  doc = 'string',
  check = 'function',
  defaulta = 'string',
  defaultf = 'function',
}

local function check_fields(what, fields, types)
  for name, kind in pairs(types) do
    if fields[name] ~= nil and type(fields[name]) ~= kind then
      raise('%s %s must be a %s or nil', what, name, kind)
    end
  end
end

local function position_of(rules, name)
  for r, rule in ipairs(rules) do
    if rule.name == name then
      return r
    end
  end
end

local function validate(rules)
  if type(rules) ~= 'table' then
    raise('argcheck: expected a table of rules, got %s', type(rules))
  elseif rules.noordered and rules.nonamed then
    raise('rules must be at least ordered or named')
  elseif rules.doc and rules.help then
    raise('choose between doc or help, not both')
  end
  check_fields('rules', rules, OPTION_TYPES)
  for r, rule in ipairs(rules) do
    if type(rule) ~= 'table' or not rule.name then
      raise('rule must have a name field')
    end
    check_fields('rule', rule, RULE_TYPES)
    if rule.defaulta and not position_of(rules, rule.defaulta) then
      raise('invalid defaulta name <%s>', rule.defaulta)
    elseif r < forms.table_position(rules) and forms.is_optional(rule) then
      raise('self cannot be optional, nor having a default value!')
    end
  end
end

local function fill_defaults(rules, values)
  for r, rule in ipairs(rules) do
    if values[r] == nil then
      values[r] = rule.default
      if rule.default == nil and rule.defaultf then
        values[r] = rule.defaultf()
      end
    end
  end
  for r, rule in ipairs(rules) do
    if values[r] == nil and rule.defaulta and not rule.opt then
      values[r] = values[position_of(rules, rule.defaulta)]
    end
  end
end

local function deliver(rules, ...)
  if rules.quiet then
    return rules.call or true, ...
  elseif rules.call then
    return rules.call(...)
  end
  return ...
end

local function answer(rules, values, is_named)
  fill_defaults(rules, values)
  if not rules.pack then
    return deliver(rules, unpack(values, 1, #rules))
  end
  -- A method that is called with names gets `self` beside the table, not in it.
  local packed, first = {}, is_named and forms.table_position(rules) or 1
  for r = first, #rules do
    packed[rules[r].name] = values[r]
  end
  if first == 2 then
    return deliver(rules, values[1], packed)
  end
  return deliver(rules, packed)
end

local function new_checker(overloads, istype)
  return function(...)
    local arguments, count, quiet = { ... }, select('#', ...), true
    for pass = 1, 2 do
      for _, rules in ipairs(overloads) do
        local values = (pass == 1 and forms.ordered or forms.named)(istype, rules, arguments, count)
        if values then
          return answer(rules, values, pass == 2)
        end
        quiet = quiet and rules.quiet
      end
    end
    local text = require('argcheck.usage').of_failure(overloads, arguments, count)
    if quiet then
      return false, text
    end
    error(text .. '\ninvalid arguments!', 2)
  end
end

-- The earlier overloads and the new one, which goes before the first that it is forced over.
local function overloads_with(rules)
  local earlier = rules.overload or rules.chain
  if earlier and not overloads_of[earlier] then
    raise('trying to overload a non-argcheck function')
  end
  local overloads, position = {}, nil
  for i, other in ipairs(overloads_of[earlier] or {}) do
    overloads[i] = other
    if forms.collide(other, rules) then
      position = position
        or rules.force and i
        or raise('argcheck rules led to ambiguous situations')
    end
  end
  table.insert(overloads, position or #overloads + 1, rules)
  return overloads
end

-- Graphviz's source for a chain of rules for each overload.
local function as_graph(overloads)
  local lines = { 'digraph ACN {', 'start [label="@"];' }
  for i, rules in ipairs(overloads) do
    local previous = 'start'
    for r, rule in ipairs(rules) do
      local node, label =
        ('rule%d_%d'):format(i, r), ('%s (%s)'):format(rule.type or 'any', rule.name)
      local style = forms.is_optional(rule) and 'dashed' or 'solid'
      lines[#lines + 1] = ('%s [label=%q style=%s]; %s -> %s;'):format(
        node,
        label,
        style,
        previous,
        node
      )
      previous = node
    end
  end
  return table.concat(lines, '\n') .. '\n}'
end

local function copy_of(fields)
  local copy = {}
  for key, value in pairs(fields) do
    copy[key] = value
  end
  return copy
end

-- argcheck{rule, ..., options}
-- Makes a function that checks its arguments, given in order or by name, and returns them in order.
-- A rule has a `name`, and may have `type`, `check`, `help`, `opt`, `default`, `defaulta` (the name
-- of another rule) and `defaultf`. The options are `help` or `doc`, `call`, `pack`, `quiet`,
-- `nonamed`, `noordered`, `overload` (an earlier checker), `force` and `debug`.
local function argcheck(given)
  validate(given)
  local rules = copy_of(given) -- scripts change one table to make several checkers
  for r, rule in ipairs(rules) do
    rules[r] = copy_of(rule)
  end
  if rules.doc or rules.help then
    doc(usage.of_rules(rules))
  end
  local overloads = overloads_with(rules)
  local checker = new_checker(overloads, env.istype)
  overloads_of[checker] = overloads
  if rules.debug then
    return checker, as_graph(overloads)
  end
  return checker
end

env.argcheck = argcheck

return argcheck
