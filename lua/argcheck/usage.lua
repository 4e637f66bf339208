-- The text that describes a checker's rules, and a call that broke them.
local env = require('argcheck.env')
local forms = require('argcheck.forms')

local is_optional = forms.is_optional

local usage = {}

local MOST_KEYS = 20

local function padded(texts)
  local width, lines = 0, {}
  for _, text in ipairs(texts) do
    width = math.max(width, #text)
  end
  for i, text in ipairs(texts) do
    lines[i] = text .. (' '):rep(width - #text)
  end
  return lines
end

local function map(list, change)
  local changed = {}
  for i, item in ipairs(list) do
    changed[i] = change(item, i)
  end
  return changed
end

local function default_note(rule)
  local kind = type(rule.default)
  if rule.defaulta then
    return (' [defaulta=%s]'):format(rule.defaulta)
  elseif rule.defaultf then
    return ' [has default]'
  elseif kind == 'string' or kind == 'number' or kind == 'boolean' then
    return (' [default=%s]'):format(tostring(rule.default))
  end
  return kind == 'nil' and '' or ' [has default value]'
end

local function as_table(rules)
  local names = padded(map(rules, function(rule)
    return rule.name
  end))
  local declarations = padded(map(rules, function(rule, i)
    local text = names[i] .. (rule.type and ' = ' .. rule.type or '')
    return (is_optional(rule) and '[%s]' or ' %s'):format(text)
  end))
  local rows = map(rules, function(rule, i)
    return ('  %s  -- %s%s\n'):format(
      declarations[i],
      rule.help or rule.doc or '',
      default_note(rule)
    )
  end)
  local frame = rules.noordered and '{\n%s}' or rules.nonamed and '(\n%s)' or '({\n%s})'
  return '```\n' .. frame:format(table.concat(rows)) .. '\n```'
end

local function as_line(rules)
  return table.concat(map(rules, function(rule, i)
    return (is_optional(rule) and '[%s]' or '%s'):format((i > 1 and ', ' or '') .. rule.name)
  end))
end

-- The rules' help, in which @ARGP stands for a line of names and @ARGT for a table of the rules.
function usage.of_rules(rules)
  local help = rules.help or rules.doc or '\n*Arguments:*\n@ARGT'
  return (help:gsub('@ARG([PT])', { P = as_line(rules), T = as_table(rules) }))
end

local function with_keys(options)
  local entries = {}
  for key, value in pairs(options) do
    if #entries == MOST_KEYS then
      entries[#entries + 1] = '...'
      break
    end
    entries[#entries + 1] = type(key) == 'string' and ('**%s=%s**'):format(key, env.type(value))
      or ('**[%s]**=?'):format(env.type(key))
  end
  return ('**table**={ %s }'):format(table.concat(entries, ', '))
end

-- What the overloads accept, and what they got.
function usage.of_failure(overloads, arguments, count)
  local got, takes_names = {}, false
  local accepted = map(overloads, function(rules)
    takes_names = takes_names or not rules.nonamed and count == forms.table_position(rules)
    return usage.of_rules(rules)
  end)
  for i = 1, count do
    local is_named = takes_names and i == count and env.istype(arguments[i], 'table')
    got[i] = is_named and with_keys(arguments[i]) or ('**%s**'):format(env.type(arguments[i]))
  end
  return ('%s\n*Got:* %s\n'):format(table.concat(accepted, '\n\nor\n\n'), table.concat(got, ', '))
end

return usage
