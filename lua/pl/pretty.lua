-- Tables to and from Lua's notation.
local quote_string = require('pl.stringx').quote_string
local utils = require('pl.utils')

local pretty = {}

local function scalar(value)
  if type(value) == 'string' then
    return quote_string(value)
  elseif type(value) == 'number' and value % 1 == 0 and math.abs(value) < 2 ^ 63 then
    return ('%d'):format(value)
  elseif type(value) == 'number' and value - value ~= 0 then
    return value ~= value and 'NaN' or value > 0 and 'Inf' or '-Inf'
  end
  return tostring(value)
end

local function label(key, style)
  local is_name = type(key) == 'string'
    and key:find('^[%a_][%w_]*$')
    and loadstring('local ' .. key)
  if is_name and not style.is_explicit then
    return key
  end
  return '[' .. scalar(key):gsub('^%[.*', ' %0 ') .. ']'
end

-- Strings come first, and then numbers.
local function is_before(a, b)
  if type(a) ~= type(b) then
    return type(a) > type(b)
  elseif type(a) == 'number' then
    return a < b
  end
  return tostring(a) < tostring(b)
end

local function write(value, margin, style)
  if type(value) ~= 'table' then
    return scalar(value)
  elseif style.open[value] then
    return '<cycle>'
  end
  style.open[value] = true
  local inner, fields, listed = margin .. style.indent, {}, {}
  for i, item in ipairs(style.is_explicit and {} or value) do
    fields[i], listed[i] = inner .. write(item, inner, style), true
  end
  for key, item in require('pl.tablex').sort(value, is_before) do
    if not listed[key] then
      fields[#fields + 1] = inner .. label(key, style) .. style.equals .. write(item, inner, style)
    end
  end
  style.open[value] = nil
  return '{' .. table.concat(fields, ',') .. margin .. '}'
end

-- An `indent` of '' gives one line. With `is_explicit`, every key is written in brackets.
function pretty.write(value, indent, is_explicit)
  local is_flat = indent == ''
  local style = {
    indent = indent or '  ',
    equals = is_flat and '=' or ' = ',
    is_explicit = is_explicit,
    open = {},
  }
  return write(value, is_flat and '' or '\n', style)
end

-- Prints a table, or writes it to a file.
function pretty.dump(value, path)
  if path then
    return utils.writefile(path, pretty.write(value))
  end
  print(pretty.write(value))
  return true
end

local function has_word(text, words)
  local after_text, at = require('luatorch.compat52.source').after_text, 1
  while at <= #text do
    local word = text:match('^[%w_]+', at)
    if words[word] then
      return true
    end
    at = after_text(text, at) or at + #(word or '.')
  end
end

local function run(text, environment)
  local chunk, problem = load(text, 'tbl', 't', environment)
  if not chunk then
    return nil, problem
  end
  local ok, result = pcall(chunk)
  return ok and (result or environment) or nil, not ok and result or nil
end

-- The table that a constructor's text describes. It sees no globals.
function pretty.read(text)
  if not text:gsub('^%s*%-%-[^\n]*', ''):find('^%s*{') then
    return nil, 'not a Lua table'
  elseif has_word(text, { ['function'] = true }) then
    return nil, 'cannot have functions in table definition'
  end
  return run('return ' .. text, {})
end

-- Runs assignments, and returns the table of their variables. With `is_wary`, loops are refused.
function pretty.load(text, environment, is_wary)
  local loops =
    { ['for'] = true, ['while'] = true, ['repeat'] = true, ['function'] = true, ['goto'] = true }
  if is_wary and has_word(text, loops) then
    return nil, 'looping not allowed'
  end
  return run(text, environment or {})
end

local SCALES = {
  M = { base = 1024, [0] = 'B', 'KiB', 'MiB', 'GiB' },
  N = { base = 1000, [0] = '', 'K', 'M', 'B' },
}

-- `kind` is 'N' for 1.2M, 'M' for 1.2MiB, or 'T' for 1,234,567.
function pretty.number(number, kind, decimals)
  if kind == 'T' then
    local sign, whole, rest = scalar(number):match('^(%-?)(%d*)(.*)$')
    return sign .. whole:reverse():gsub('(%d%d%d)', '%1,'):reverse():gsub('^,', '') .. rest
  end
  local scale, power = SCALES[kind or 'N'], 0
  while number >= scale.base and scale[power + 1] do
    number, power = number / scale.base, power + 1
  end
  return (power == 0 and number or ('%.' .. (decimals or 1) .. 'f'):format(number)) .. scale[power]
end

return setmetatable(pretty, {
  __call = function(_, ...)
    return pretty.dump(...)
  end,
})
