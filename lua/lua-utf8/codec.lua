-- Between UTF-8 and code points.
local codec = {}

local byte, char, floor = string.byte, string.char, math.floor

-- The smallest code point of each length.
local SMALLEST = { 0, 0x80, 0x800, 0x10000 }

function codec.encode(code)
  if not (code >= 0 and code <= 0x10FFFF) then
    error('value out of range: ' .. code, 3)
  elseif code < 0x80 then
    return char(code)
  end
  local tail, room = '', 0x40
  while code >= room do
    tail, code, room = char(0x80 + code % 0x40) .. tail, floor(code / 0x40), room / 2
  end
  return char(0x100 - 2 * room + code) .. tail
end

-- The code point at a byte position and the position after it, or nil if the bytes are not UTF-8.
function codec.decode(text, at)
  local lead = byte(text, at)
  local length = lead < 0x80 and 1
    or lead < 0xC0 and 0
    or lead < 0xE0 and 2
    or lead < 0xF0 and 3
    or 4
  if length == 0 or lead > 0xF4 then
    return nil
  end
  local code = length == 1 and lead or lead % 2 ^ (7 - length)
  for position = at + 1, at + length - 1 do
    local following = (byte(text, position) or 0) - 0x80
    if following < 0 or following >= 0x40 then
      return nil
    end
    code = code * 0x40 + following
  end
  if code >= SMALLEST[length] and code <= 0x10FFFF then
    return code, at + length
  end
end

function codec.must_decode(text, at)
  local code, after = codec.decode(text, at)
  return code or error(('invalid UTF-8 code at byte %d'):format(at), 0), after
end

-- Long texts are kept until the next collection, so that a loop of `sub` over one rarely decodes it.
local remembered = setmetatable({}, { __mode = 'v' })

-- A text's code points, with the text as the field `text`, and in `starts` the byte position of each
-- and of the end. Callers must not change it.
function codec.split(text)
  text = type(text) == 'number' and tostring(text) or text
  if type(text) ~= 'string' then
    error('bad argument (string expected, got ' .. type(text) .. ')', 3)
  end
  local codes = remembered[text]
  if not codes then
    local starts, count, size = { 1 }, 0, #text
    codes = { text = text, starts = starts }
    while starts[count + 1] <= size do
      count = count + 1
      codes[count], starts[count + 1] = codec.must_decode(text, starts[count])
    end
    remembered[text] = size > 64 and codes or nil
  end
  return codes
end

-- The text of characters `first` to `last`.
function codec.slice(codes, first, last)
  return first <= last and codes.text:sub(codes.starts[first], codes.starts[last + 1] - 1) or ''
end

-- A table from code point to `ask(code)`, which asks about each only once.
function codec.property(ask)
  return setmetatable({}, {
    __index = function(known, code)
      known[code] = ask(code)
      return known[code]
    end,
  })
end

return codec
