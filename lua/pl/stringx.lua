-- Python's string methods. What is searched for is plain text, never a pattern.
local List = require('pl.List')
local utils = require('pl.utils')

local assert_string, escape = utils.assert_string, utils.escape

local stringx = {}

for name, class in pairs({ isalpha = '%a', isdigit = '%d', isalnum = '%w', isspace = '%s' }) do
  stringx[name] = function(text)
    return assert_string(1, text):find('^' .. class .. '+$') ~= nil
  end
end

for name, class in pairs({ islower = '%l', isupper = '%u' }) do
  stringx[name] = function(text)
    return assert_string(1, text):find('^[' .. class .. '%s]+$') ~= nil
  end
end

-- Each takes one affix or a list of them.
for name, is_prefix in pairs({ startswith = true, endswith = false }) do
  stringx[name] = function(text, affixes)
    assert_string(1, text)
    for _, affix in ipairs(type(affixes) == 'table' and affixes or { assert_string(2, affixes) }) do
      if affix == '' or (is_prefix and text:sub(1, #affix) or text:sub(-#affix)) == affix then
        return true
      end
    end
    return false
  end
end

function stringx.join(separator, items)
  return table.concat(items, separator)
end

-- Splits at a separator or, without one, at runs of white space, into at most `limit` pieces.
function stringx.split(text, separator, limit)
  if not separator then
    return List(utils.split(stringx.lstrip(text), nil, false, limit))
  elseif text == separator and text ~= '' then
    return List({ '' }) -- Python gives two pieces here, and Penlight one
  end
  local pieces, start = List(), 1
  while assert_string(1, text) ~= '' do
    local first, last = text:find(separator, start, true)
    if not first or separator == '' or #pieces + 1 == limit then
      return pieces:append(text:sub(start))
    end
    pieces[#pieces + 1], start = text:sub(start, first - 1), last + 1
  end
  return pieces
end

function stringx.splitv(text, separator)
  return utils.splitv(text, separator)
end

function stringx.splitlines(text, keeps_ends)
  local lines, start = List(), 1
  while start <= #assert_string(1, text) do
    local line, ending = text:match('^([^\r\n]*)(\r?\n?)', start)
    lines:append(keeps_ends and line .. ending or line)
    start = start + #line + #ending
  end
  return lines
end

function stringx.lines(text)
  return stringx.splitlines(text == '' and '\n' or text):iter()
end

function stringx.lfind(text, wanted, first, last)
  return (assert_string(1, text):sub(1, last or -1):find(wanted, first, true))
end

function stringx.rfind(text, wanted, first, last)
  local found = assert_string(1, text):sub(1, last or -1):match('^.*()' .. escape(wanted))
  return found and found >= (first or 1) and found or nil
end

function stringx.count(text, wanted, overlaps)
  local count, at = 0, stringx.lfind(text, wanted)
  while at and wanted ~= '' do
    count, at = count + 1, text:find(wanted, at + (overlaps and 1 or #wanted), true)
  end
  return count
end

function stringx.replace(text, old, new, limit)
  return (assert_string(1, text):gsub(escape(old), (new:gsub('%%', '%%%%')), limit))
end

function stringx.partition(text, separator)
  local at = stringx.lfind(text, separator)
  if not at then
    return text, '', ''
  end
  return text:sub(1, at - 1), separator, text:sub(at + #separator)
end

function stringx.rpartition(text, separator)
  local at = stringx.rfind(text, separator)
  if not at then
    return '', '', text
  end
  return text:sub(1, at - 1), separator, text:sub(at + #separator)
end

local function kept_class(characters)
  return characters and '[^' .. escape(characters) .. ']' or '%S'
end

function stringx.lstrip(text, characters)
  return text:sub(assert_string(1, text):find(kept_class(characters)) or #text + 1)
end

function stringx.rstrip(text, characters)
  return assert_string(1, text):match('^.*' .. kept_class(characters)) or ''
end

function stringx.strip(text, characters)
  return stringx.lstrip(stringx.rstrip(text, characters), characters)
end

for name, share_before in pairs({ ljust = 0, center = 0.5, rjust = 1 }) do
  stringx[name] = function(text, width, filler)
    local room = math.max(width - #assert_string(1, text), 0)
    local before = math.floor(room * share_before)
    return (filler or ' '):rep(before) .. text .. (filler or ' '):rep(room - before)
  end
end

function stringx.at(text, position)
  return assert_string(1, text):sub(position, position)
end

function stringx.title(text)
  return (assert_string(1, text):lower():gsub('%f[^%s%z].', string.upper))
end

stringx.capitalize = stringx.title

function stringx.expandtabs(text, size)
  size = size or 8
  return (
    assert_string(1, text):gsub('([^\t\r\n]*)(\t?)', function(before, tab)
      return before .. (' '):rep(tab == '' and 0 or size - #before % size)
    end)
  )
end

-- At most `width` characters, with dots where the end or, with `keeps_tail`, the start was cut.
function stringx.shorten(text, width, keeps_tail)
  if #assert_string(1, text) <= width then
    return text
  elseif width <= 3 then
    return ('.'):rep(width)
  end
  return keeps_tail and '...' .. text:sub(3 - width) or text:sub(1, width - 3) .. '...'
end

-- A string as a Lua literal: in long brackets if it has line breaks or both kinds of quote.
function stringx.quote_string(text)
  if
    not text:find('\r')
    and (text:find('\n') or text:find('"') and text:find("'") and not text:find('\\'))
  then
    local level = ''
    while (text .. ']'):find(']' .. level .. ']', 1, true) do
      level = level .. '='
    end
    return '[' .. level .. '[' .. text:match('^\n?') .. text .. ']' .. level .. ']'
  end
  return (('%q'):format(text):gsub('\\\n', '\\n'))
end

function stringx.indent(text, width, filler)
  local margin = (filler or ' '):rep(width)
  return margin .. stringx.splitlines(text):concat('\n' .. margin) .. '\n'
end

function stringx.dedent(text)
  local lines, margin = stringx.splitlines(text), #text
  for _, line in ipairs(lines) do
    margin = math.min(margin, (line:find('%S') or math.huge) - 1)
  end
  return lines:map(string.sub, margin + 1):concat('\n') .. '\n'
end

-- The words as a List of lines of at most `width` (70) characters.
function stringx.wrap(text, width)
  local lines = List()
  for word in text:gmatch('%S+') do
    local fits = lines[1] and #lines[#lines] + 1 + #word <= (width or 70)
    lines:append(fits and lines:pop() .. ' ' .. word or word)
  end
  return lines[1] and lines or lines:append('')
end

function stringx.fill(text, width)
  return stringx.wrap(text, width):concat('\n') .. '\n'
end

-- Template(text):substitute(values) replaces $name and ${name}; safe_substitute leaves unknown names.
stringx.Template = require('pl.class')()

function stringx.Template:_init(text)
  self.tmpl = text
end

for name, is_strict in pairs({ substitute = true, safe_substitute = false }) do
  stringx.Template[name] = function(self, values)
    return (
      self.tmpl:gsub('%$({?)([%w_]+)(}?)', function(open, key, close)
        if values[key] == nil and is_strict then
          error('value not present in table: ' .. key, 4)
        end
        return values[key] ~= nil and tostring(values[key]) .. (open == '' and close or '')
      end)
    )
  end
end

-- Strings have the % operator from the start, as in `th`.
function stringx.format_operator()
  getmetatable('').__mod = require('luatorch.environment.interpolate')
end

-- Makes these functions methods of all strings.
function stringx.import()
  utils.import(stringx, string)
end

return stringx
