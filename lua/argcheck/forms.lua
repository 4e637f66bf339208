-- The calls that a list of rules accepts: in order, or by name in a table.
--
-- A checker can be sent to a worker, so nothing here keeps a C function as an upvalue.
local forms = {}

local function is_optional(rule)
  return rule.opt or rule.default ~= nil or rule.defaulta ~= nil or rule.defaultf ~= nil
end

forms.is_optional = is_optional

-- Which argument holds the table of a named call: a method has `self` before it.
function forms.table_position(rules)
  return rules[1] and rules[1].name == 'self' and 2 or 1
end

local function accepts(istype, rule, value)
  if rule.type and not istype(value, rule.type) or not rule.type and value == nil then
    return false
  end
  return not rule.check or rule.check(value)
end

-- Gives arguments from `a` on to rules from `r` on, each to the first rule that leaves a solution.
-- `dead_ends` keeps the search quadratic.
local function assign(istype, rules, r, arguments, a, count, values, dead_ends)
  local rule, state = rules[r], r * (count + 2) + a
  if not rule or count - a > #rules - r or dead_ends[state] then
    return not rule and a > count
  end
  local value, optional = arguments[a], is_optional(rule)
  if
    a <= count
    and (optional and value == nil or accepts(istype, rule, value))
    and assign(istype, rules, r + 1, arguments, a + 1, count, values, dead_ends)
  then
    values[r] = value
    return true
  elseif optional and assign(istype, rules, r + 1, arguments, a, count, values, dead_ends) then
    return true
  end
  dead_ends[state] = true
  return false
end

-- This and `named` return each rule's value by position, or nothing if the call does not fit.
function forms.ordered(istype, rules, arguments, count)
  local values = {}
  return not rules.noordered
    and assign(istype, rules, 1, arguments, 1, count, values, {})
    and values
end

function forms.named(istype, rules, arguments, count)
  local first, options = forms.table_position(rules), arguments[count]
  if rules.nonamed or count ~= first or not istype(options, 'table') then
    return false
  end
  local values, unused = {}, 0
  for _ in pairs(options) do
    unused = unused + 1
  end
  for r, rule in ipairs(rules) do
    local value = r < first and arguments[1]
    if r >= first then
      value = options[rule.name]
      unused = unused - (value == nil and 0 or 1)
    end
    if not (value == nil and is_optional(rule) or accepts(istype, rule, value)) then
      return false
    end
    values[r] = value
  end
  return unused <= 0 and values
end

-- A form as a list of steps, each with a `label` for what it takes, and perhaps `optional`.
local function steps_of(rules, is_named)
  local steps = {}
  for r, rule in ipairs(rules) do
    local has_name = is_named and r >= forms.table_position(rules)
    local label = ('%s %s %s'):format(rule.type, rule.check, has_name and rule.name or '')
    steps[r] = { label = label, optional = is_optional(rule) }
  end
  if is_named then
    table.insert(steps, forms.table_position(rules), { label = 'table nil ' })
  end
  return steps
end

local function steps_meet(a, i, b, j, seen)
  local state, x, y = i * (#b + 2) + j, a[i], b[j]
  if seen[state] or not (x or y) then
    return not seen[state]
  end
  seen[state] = true
  return x and x.optional and steps_meet(a, i + 1, b, j, seen)
    or y and y.optional and steps_meet(a, i, b, j + 1, seen)
    or x and y and x.label == y.label and steps_meet(a, i + 1, b, j + 1, seen)
end

-- Whether two lists of rules declare the very same call.
function forms.collide(first, second)
  for _, first_named in ipairs({ false, true }) do
    for _, second_named in ipairs({ false, true }) do
      if
        not first[first_named and 'nonamed' or 'noordered']
        and not second[second_named and 'nonamed' or 'noordered']
        and steps_meet(steps_of(first, first_named), 1, steps_of(second, second_named), 1, {})
      then
        return true
      end
    end
  end
  return false
end

return forms
