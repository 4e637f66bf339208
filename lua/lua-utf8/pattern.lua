-- Lua's patterns over code points, with Unicode's character classes.
local codec = require('lua-utf8.codec')

local pattern = {}

local classes = codec.property(require('luatorch.bridge.host').import('characters').classes)

local function malformed(reason)
  error('malformed pattern (' .. reason .. ')', 0)
end

-- A reader hands out a pattern's characters as text.
local function take(reader)
  reader.at = reader.at + 1
  return reader.codes[reader.at - 1] and codec.slice(reader.codes, reader.at - 1, reader.at - 1)
end

local function take_if(reader, wanted)
  return reader.codes[reader.at] == wanted:byte() and take(reader)
end

local function range_test(low, high)
  low, high = codec.decode(low, 1), codec.decode(high, 1)
  return function(code)
    return code >= low and code <= high
  end
end

local function escape_test(letter)
  if not letter:find('^[acdglpsuwxzACDGLPSUWXZ]$') then
    return range_test(letter, letter)
  end
  local class = letter:lower()
  return function(code)
    return (classes[code]:find(class, 1, true) ~= nil) == (class == letter)
  end
end

local function set_test(reader)
  local is_complement, tests = take_if(reader, '^') and true or false, {}
  repeat
    local first = take(reader) or malformed("missing ']'")
    local after_dash = reader.codes[reader.at + 1]
    if first == '%' then
      tests[#tests + 1] = escape_test(take(reader) or malformed("missing ']'"))
    else
      local is_range = after_dash and after_dash ~= (']'):byte() and take_if(reader, '-')
      tests[#tests + 1] = range_test(first, is_range and take(reader) or first)
    end
  until take_if(reader, ']')
  return function(code)
    for _, test in ipairs(tests) do
      if test(code) then
        return not is_complement
      end
    end
    return is_complement
  end
end

local function any_character()
  return true
end

local function single(reader, test)
  local repeats = take_if(reader, '*')
    or take_if(reader, '+')
    or take_if(reader, '-')
    or take_if(reader, '?')
  return {
    kind = 'single',
    test = test,
    fewest = (not repeats or repeats == '+') and 1 or 0,
    most = (not repeats or repeats == '?') and 1 or math.huge,
    is_lazy = repeats == '-',
  }
end

local function escaped_item(reader)
  local letter = take(reader) or malformed("ends with '%'")
  if letter == 'b' then
    local open, close = take(reader), take(reader) or malformed("missing arguments to '%b'")
    return { kind = 'balanced', open = codec.decode(open, 1), close = (codec.decode(close, 1)) }
  elseif letter == 'f' then
    return {
      kind = 'frontier',
      test = take_if(reader, '[') and set_test(reader) or malformed("missing '[' after '%f'"),
    }
  elseif letter:find('^%d') then
    return {
      kind = 'repeated',
      index = reader.closed[tonumber(letter)] or error('invalid capture index', 0),
    }
  end
  return single(reader, escape_test(letter))
end

local function next_item(reader, items)
  local char = take(reader)
  if char == '(' then
    items.captures = items.captures + 1
    local is_position = take_if(reader, ')')
    reader.open[#reader.open + 1] = not is_position and items.captures or nil
    return { kind = 'mark', edge = 'first', index = items.captures }
  elseif char == ')' then
    local index = table.remove(reader.open) or error('invalid pattern capture', 0)
    reader.closed[index] = index
    return { kind = 'mark', edge = 'after', index = index }
  elseif char == '$' and not reader.codes[reader.at] then
    return { kind = 'finish' }
  elseif char == '%' then
    return escaped_item(reader)
  end
  return single(
    reader,
    char == '.' and any_character or char == '[' and set_test(reader) or range_test(char, char)
  )
end

-- A pattern as a list of items, with its number of captures and whether it is anchored.
function pattern.compile(text, ignores_anchor)
  local reader = { codes = codec.split(text), at = 1, open = {}, closed = {} }
  local items = { captures = 0, is_anchored = not ignores_anchor and take_if(reader, '^') }
  while reader.codes[reader.at] do
    items[#items + 1] = next_item(reader, items)
  end
  return reader.open[1] and error('unfinished capture', 0) or items
end

-- Each returns the position after an item of its kind that matches at `at`, or nil.
local STEPS = {}

function STEPS.mark(item, _, at, found)
  found[item.edge][item.index] = at
  return at
end

function STEPS.finish(_, codes, at)
  return not codes[at] and at
end

function STEPS.frontier(item, codes, at)
  return not item.test(codes[at - 1] or 0) and item.test(codes[at] or 0) and at
end

function STEPS.balanced(item, codes, at)
  local depth = 1
  for position = at + 1, codes[at] == item.open and #codes or 0 do
    depth = depth
      + (codes[position] == item.close and -1 or codes[position] == item.open and 1 or 0)
    if depth == 0 then
      return position + 1
    end
  end
end

function STEPS.repeated(item, codes, at, found)
  for position = found.first[item.index], found.after[item.index] - 1 do
    if codes[at] ~= codes[position] then
      return nil
    end
    at = at + 1
  end
  return at
end

local function match_from(items, index, codes, at, found)
  local item = items[index]
  if not item then
    return at
  elseif item.kind ~= 'single' then
    at = STEPS[item.kind](item, codes, at, found)
    return at and match_from(items, index + 1, codes, at, found)
  end
  local count = 0
  while true do
    local after = item.is_lazy and match_from(items, index + 1, codes, at + count, found)
    if after then
      return after
    elseif count == item.most or not (codes[at + count] and item.test(codes[at + count])) then
      break
    end
    count = count + 1
  end
  for taken = item.is_lazy and -1 or count, item.fewest, -1 do
    local after = match_from(items, index + 1, codes, at + taken, found)
    if after then
      return after
    end
  end
end

-- The first match at or after `start`: its first and last position, and the list of its captures.
function pattern.find(items, codes, start)
  local found = { first = {}, after = {} }
  for first = start, items.is_anchored and start or #codes + 1 do
    local after = match_from(items, 1, codes, first, found)
    if after then
      local captures = {}
      for i = 1, items.captures do
        captures[i] = found.after[i] and codec.slice(codes, found.first[i], found.after[i] - 1)
          or found.first[i]
      end
      return first, after - 1, captures
    end
  end
end

return pattern
