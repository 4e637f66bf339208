-- Rewrites source text for lupa's LuaJIT, which lacks the Lua 5.2 compatibility of Torch7's.
--
-- There, `#t` ignores `__len` on tables. Each `#` token becomes ` true^`, and booleans get a `__pow`
-- that takes the length (library.lua). Precedence and line numbers stay, and no upvalue is added.
-- Statements that only Lua 5.2 parses are dealt with by relax.lua, when a chunk fails to load.
local source = {}

local find, match, sub = string.find, string.match, string.sub

-- The position after the long bracket that opens at `at`, or nil if none opens there.
local function after_long_bracket(text, at)
  local level = match(text, '^%[(=*)%[', at)
  if level then
    local _, last = find(text, ']' .. level .. ']', at, true)
    return (last or #text) + 1
  end
end

local function after_quoted(text, at, quote)
  local stops = '[\\' .. quote .. ']'
  while true do
    at = find(text, stops, at + 1)
    if not at then
      return #text + 1
    elseif sub(text, at, at) == quote then
      return at + 1
    end
    at = at + 1
  end
end

-- The position after the string or comment that starts at `at`, or nil if none starts there.
function source.after_text(text, at)
  local char = sub(text, at, at)
  if char == '[' then
    return after_long_bracket(text, at)
  elseif char == '"' or char == "'" then
    return after_quoted(text, at, char)
  elseif sub(text, at, at + 1) == '--' then
    return after_long_bracket(text, at + 2) or find(text, '[\r\n]', at) or #text + 1
  end
end

-- The text without the comments and spaces at its end.
function source.code_of(text)
  local last, at = 0, find(text, '%S')
  while at do
    local after = source.after_text(text, at) or at + 1
    last = sub(text, at, at + 1) == '--' and last or after - 1
    at = find(text, '%S', after)
  end
  return sub(text, 1, last)
end

local function replace_length_operators(text)
  local parts, copied = {}, 1
  local at = find(text, '[#"\'%[%-]')
  while at do
    if sub(text, at, at) == '#' then
      parts[#parts + 1] = sub(text, copied, at - 1)
      copied = at + 1
    end
    at = find(text, '[#"\'%[%-]', source.after_text(text, at) or at + 1)
  end
  parts[#parts + 1] = sub(text, copied)
  return table.concat(parts, ' true^')
end

function source.raw_length(value)
  return #value
end

function source.rewrite(text)
  if sub(text, 1, 1) == '\27' then
    return text
  end
  if sub(text, 1, 3) == '\239\187\191' then
    text = sub(text, 4)
  end
  if sub(text, 1, 1) == '#' then
    text = sub(text, find(text, '[\r\n]') or #text + 1)
  end
  return find(text, '#', 1, true) and replace_length_operators(text) or text
end

return source
