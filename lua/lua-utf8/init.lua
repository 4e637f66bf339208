-- lua-utf8: the string library, counting characters instead of bytes, and Lua 5.3's utf8 functions.
local characters = require('luatorch.bridge.host').import('characters')
local codec = require('lua-utf8.codec')
local pattern = require('lua-utf8.pattern')

local split, slice = codec.split, codec.slice

local utf8 = { charpattern = '[%z\1-\127\194-\244][\128-\191]*' }

local function from_start(position, size)
  return position < 0 and size + position + 1 or position
end

local function bounds(first, last, size)
  return math.max(from_start(first, size), 1), math.min(from_start(last, size), size)
end

function utf8.char(...)
  local pieces = { ... }
  for i, code in ipairs(pieces) do
    pieces[i] = codec.encode(code)
  end
  return table.concat(pieces)
end

-- The characters between two byte positions; or nil and the position of a byte that is not UTF-8.
function utf8.len(text, first, last)
  local at, stop = bounds(first or 1, last or -1, #text)
  local count = 0
  while at <= stop do
    local _, after = codec.decode(text, at)
    if not after then
      return nil, at
    end
    at, count = after, count + 1
  end
  return count
end

function utf8.sub(text, first, last)
  local codes = split(text)
  return slice(codes, bounds(first, last or -1, #codes))
end

function utf8.byte(text, first, last)
  local codes = split(text)
  return unpack(codes, bounds(first or 1, last or first or 1, #codes))
end

function utf8.reverse(text)
  local codes, pieces = split(text), {}
  for i = #codes, 1, -1 do
    pieces[#pieces + 1] = slice(codes, i, i)
  end
  return table.concat(pieces)
end

-- utf8.insert(text, [position,] addition)
function utf8.insert(text, position, addition)
  if addition == nil or position == 0 then
    return text .. (addition or position)
  end
  local codes = split(text)
  position = math.min(math.max(from_start(position, #codes), 1), #codes + 1)
  return slice(codes, 1, position - 1) .. addition .. slice(codes, position, #codes)
end

function utf8.remove(text, first, last)
  local codes = split(text)
  first, last = bounds(first or -1, last or -1, #codes)
  return first > last and text or slice(codes, 1, first - 1) .. slice(codes, last + 1, #codes)
end

-- Each takes a text or a code point.
for _, case in ipairs({ 'upper', 'lower', 'title', 'fold' }) do
  local converted = codec.property(function(code)
    return characters.convert(case, code)
  end)
  utf8[case] = function(text)
    if type(text) == 'number' then
      return converted[text]
    end
    local pieces = {}
    for i, code in ipairs(split(text)) do
      pieces[i] = codec.encode(converted[code])
    end
    return table.concat(pieces)
  end
end

function utf8.ncasecmp(a, b)
  a, b = utf8.fold(a), utf8.fold(b)
  return a < b and -1 or a > b and 1 or 0
end

-- The terminal columns of a text or a code point.
function utf8.width(text, ambiguous_is_wide)
  local columns = 0
  for _, code in ipairs(type(text) == 'number' and { text } or split(text)) do
    columns = columns + characters.width(code, ambiguous_is_wide or false)
  end
  return columns
end

-- Replaces %123, %{123}, %u123 and %x{7b} by that character, and % before anything else by that.
function utf8.escape(text)
  local pieces, at = {}, 1
  for percent in text:gmatch('()%%') do
    if percent >= at then
      local mark = text:match('^[uUxX]?', percent + 1)
      local is_hex, start = mark:lower() == 'x', percent + 1 + #mark
      local digits, after = text:match(is_hex and '^(%x+)()' or '^(%d+)()', start)
      if not digits then
        digits, after = text:match('^{(%x+)}()', start)
      end
      local code = digits and tonumber(digits, is_hex and 16 or 10)
      pieces[#pieces + 1] = text:sub(at, percent - 1)
        .. (code and codec.encode(code) or text:sub(percent + 1, percent + 1))
      at = code and after or percent + 2
    end
  end
  return table.concat(pieces) .. text:sub(at)
end

local function is_continuation(text, at)
  return text:find('^[\128-\191]', at) ~= nil
end

-- The byte position `count` characters after, or before, the character at `at`. Nil past the ends.
local function moved(text, at, count)
  local direction = count < 0 and -1 or 1
  while at > 1 and is_continuation(text, at) do
    at = at - 1
  end
  for _ = 1, math.abs(count) do
    repeat
      at = at + direction
      if at < 1 or at > #text + 1 then
        return nil
      end
    until not is_continuation(text, at)
  end
  return at
end

-- The byte position of the n-th character, counting from the one at byte `at`.
function utf8.offset(text, n, at)
  at = from_start(at or (n >= 0 and 1 or #text + 1), #text)
  return moved(text, at, n > 0 and n - 1 or n)
end

local function position_and_code(text, at)
  if at and at <= #text then
    return at, (codec.must_decode(text, at))
  end
  return nil
end

-- utf8.charpos(text, [at,] n) returns the byte position and the code point of the n-th character.
function utf8.charpos(text, at, n)
  if not n then
    return position_and_code(text, utf8.offset(text, at or 1))
  end
  return position_and_code(text, moved(text, math.max(from_start(at, #text), 1), n))
end

-- The byte position and the code point of the character after the one at byte `at`; an iterator.
function utf8.next(text, at, count)
  return utf8.charpos(text, at or 1, count or (at and 1 or 0))
end

function utf8.codes(text)
  return utf8.next, text, nil
end

-- The code points that start between two byte positions.
function utf8.codepoint(text, first, last)
  local at, stop = bounds(first or 1, last or first or 1, #text)
  local codes = {}
  while at <= stop do
    codes[#codes + 1], at = codec.must_decode(text, at)
  end
  return unpack(codes)
end

local function search(text, wanted, start)
  local codes = split(text)
  start = math.min(math.max(from_start(start or 1, #codes), 1), #codes + 1)
  return codes, pattern.find(pattern.compile(wanted), codes, start)
end

local function captured(codes, first, last, captures)
  if captures[1] then
    return unpack(captures)
  end
  return slice(codes, first, last)
end

function utf8.find(text, wanted, start, is_plain)
  local _, first, last, captures =
    search(text, is_plain and wanted:gsub('%p', '%%%0') or wanted, start)
  if not first then
    return nil
  end
  return first, last, unpack(captures)
end

function utf8.match(text, wanted, start)
  local codes, first, last, captures = search(text, wanted, start)
  if not first then
    return nil
  end
  return captured(codes, first, last, captures)
end

local function matches(codes, items)
  local start = 1
  return function()
    local first, last, captures = pattern.find(items, codes, start)
    start = first and math.max(last, first) + 1 or math.huge
    return first, last, captures
  end
end

function utf8.gmatch(text, wanted)
  local codes = split(text)
  local next_match = matches(codes, pattern.compile(wanted, true))
  return function()
    local first, last, captures = next_match()
    if first then
      return captured(codes, first, last, captures)
    end
  end
end

local function replacement_for(replacement, whole, ...)
  if type(replacement) == 'function' then
    return replacement(...) or whole
  elseif type(replacement) == 'table' then
    return replacement[...] or whole
  end
  local captures = { ['0'] = whole }
  for i, capture in ipairs({ ... }) do
    captures[tostring(i)] = capture
  end
  return (
    string.gsub(replacement, '%%(.)', function(char)
      return captures[char] or char:find('%d') and error('invalid capture index', 0) or char
    end)
  )
end

function utf8.gsub(text, wanted, replacement, limit)
  local codes, items = split(text), pattern.compile(wanted)
  local pieces, copied = {}, 1
  limit = math.min(limit or math.huge, items.is_anchored and 1 or math.huge)
  for first, last, captures in matches(codes, items) do
    if #pieces >= limit then
      break
    end
    local new = replacement_for(
      replacement,
      slice(codes, first, last),
      captured(codes, first, last, captures)
    )
    pieces[#pieces + 1], copied = slice(codes, copied, first - 1) .. new, last + 1
  end
  return table.concat(pieces) .. slice(codes, copied, #codes), #pieces
end

return utf8
