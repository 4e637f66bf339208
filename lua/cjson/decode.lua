-- Reads JSON as lua-cjson does, with its messages. It is a function of a text and the settings.
local encode_character = require('lua-utf8.codec').encode

local byte, sub = string.byte, string.sub

local QUOTE, BACKSLASH, COMMA, COLON = byte('"\\,:', 1, -1)
local OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT = byte('[]{}', 1, -1)

local ESCAPES =
  { ['"'] = '"', ['\\'] = '\\', ['/'] = '/', b = '\b', f = '\f', n = '\n', r = '\r', t = '\t' }
local PUNCTUATION = {
  [COMMA] = 'T_COMMA',
  [COLON] = 'T_COLON',
  [OPEN_ARRAY] = 'T_ARR_BEGIN',
  [CLOSE_ARRAY] = 'T_ARR_END',
  [OPEN_OBJECT] = 'T_OBJ_BEGIN',
  [CLOSE_OBJECT] = 'T_OBJ_END',
  [QUOTE] = 'T_STRING',
}

local function fail(expected, found, at)
  error(('Expected %s but found %s at character %d'):format(expected, found, at), 0)
end

local function unexpected(expected, text, at)
  local word = text:match('^%l*', at)
  local found = at > #text and 'T_END'
    or PUNCTUATION[byte(text, at)]
    or (word == 'true' or word == 'false') and 'T_BOOLEAN'
    or word == 'null' and 'T_NULL'
    or text:find('^%-?%d', at) and 'T_NUMBER'
    or text:find('^%-', at) and 'invalid number'
  fail(expected, found or 'invalid token', at)
end

-- The first byte from `at` that is not white space, and its position.
local function peek(text, at)
  local char = byte(text, at)
  if char and char <= 32 then
    at = text:find('[^ \t\r\n]', at) or #text + 1
    return byte(text, at), at
  end
  return char, at
end

local function unicode_escape(text, at)
  local code, after = text:match('^\\u(%x%x%x%x)()', at)
  code = code and tonumber(code, 16)
  if code and code >= 0xD800 and code <= 0xDFFF then
    local low = code < 0xDC00 and text:match('^\\u([dD][c-fC-F]%x%x)', after)
    code, after = low and 0x10000 + (code - 0xD800) * 0x400 + tonumber(low, 16) - 0xDC00, after + 6
  end
  return encode_character(code or fail('value', 'invalid unicode escape code', at)), after
end

-- Each reader takes the position of a value's first byte, and returns the value and the next position.
local function read_string(text, at)
  local pieces
  at = at + 1
  while true do
    local stop = text:find('["\\%z]', at) or #text + 1
    local char, plain = byte(text, stop), sub(text, at, stop - 1)
    if char == QUOTE then
      return pieces and table.concat(pieces) .. plain or plain, stop + 1
    elseif char ~= BACKSLASH then
      fail('value', 'unexpected end of string', stop)
    end
    local letter = sub(text, stop + 1, stop + 1)
    local escaped, after = ESCAPES[letter], stop + 2
    if letter == 'u' then
      escaped, after = unicode_escape(text, stop)
    end
    pieces, at = pieces or {}, after
    pieces[#pieces + 1] = plain .. (escaped or fail('value', 'invalid escape code', stop))
  end
end

local WORDS = { ['true'] = true, ['false'] = false }

local function is_strict_number(word)
  return word:find('^%-?%d[%d.eE+-]*$') and not word:find('^%-?0%d')
end

local function read_word(text, at, settings)
  local after = text:find('[^%w.+-]', at) or #text + 1
  local word = sub(text, at, after - 1)
  local value = tonumber(word)
  if value and (settings.decode_invalid_numbers or is_strict_number(word)) then
    return value, after
  elseif word == 'null' then
    return settings.null, after
  elseif WORDS[word] == nil then
    unexpected('value', text, at)
  end
  return WORDS[word], after
end

local read_value

local function read_key(text, at)
  local char, key
  char, at = peek(text, at)
  if char ~= QUOTE then
    unexpected('object key string', text, at)
  end
  key, at = read_string(text, at)
  char, at = peek(text, at)
  if char ~= COLON then
    unexpected('colon', text, at)
  end
  return key, at + 1
end

local function read_table(text, at, settings, depth, closer)
  if depth > settings.decode_max_depth then
    error(('Found too many nested data structures (%d) at character %d'):format(depth, at), 0)
  end
  local result, key = {}, 0
  local char, after = peek(text, at + 1)
  if char == closer then
    return result, after + 1
  end
  repeat
    if closer == CLOSE_OBJECT then
      key, at = read_key(text, at + 1)
    else
      key, at = key + 1, at + 1
    end
    result[key], at = read_value(text, at, settings, depth)
    char, at = peek(text, at)
  until char ~= COMMA
  if char ~= closer then
    unexpected(closer == CLOSE_OBJECT and 'comma or object end' or 'comma or array end', text, at)
  end
  return result, at + 1
end

function read_value(text, at, settings, depth)
  local char
  char, at = peek(text, at)
  if char == QUOTE then
    return read_string(text, at)
  elseif char == OPEN_ARRAY then
    return read_table(text, at, settings, depth + 1, CLOSE_ARRAY)
  elseif char == OPEN_OBJECT then
    return read_table(text, at, settings, depth + 1, CLOSE_OBJECT)
  end
  return read_word(text, at, settings)
end

return function(text, settings)
  if type(text) ~= 'string' and type(text) ~= 'number' then
    error(("bad argument #1 to 'decode' (string expected, got %s)"):format(type(text)), 0)
  end
  text = tostring(text)
  if text:find('^.?%z') and #text > 1 then
    error('JSON parser does not support UTF-16 or UTF-32', 0)
  end
  local value, after = read_value(text, text:match('^\239\187\191()') or 1, settings, 0)
  local extra, at = peek(text, after)
  if extra then
    unexpected('the end', text, at)
  end
  return value
end
