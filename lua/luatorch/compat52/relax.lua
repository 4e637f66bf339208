-- Rewrites the statements that Lua 5.2 accepts and lupa's LuaJIT does not: an empty statement, a
-- `break` that is not last in its block, and a call whose parenthesis starts a new line. Each line
-- keeps its number. It is a function from text to text.
local after_text = require('luatorch.compat52.source').after_text

local function set_of(words)
  local set = {}
  for word in words:gmatch('%S+') do
    set[word] = true
  end
  return set
end

local OPENERS = set_of('( [ { do if function repeat')
local CLOSERS = set_of(') ] } end until')
-- ')parameters' is the end of a function's parameter list.
local BEFORE_STATEMENT = set_of('; :: do then else repeat )parameters')

-- The position of the next token, and the position after it.
local function next_token(text, at)
  at = text:find('%S', at)
  while at and text:sub(at, at + 1) == '--' do
    at = text:find('%S', after_text(text, at))
  end
  if at then
    local after = after_text(text, at) or text:match('^[%w_\128-\255]+()', at)
    return at, after or text:match('^::()', at) or at + 1
  end
end

-- Follows the open brackets and blocks. Returns the token's name for BEFORE_STATEMENT.
local function track(open, token)
  if token == '(' and open[#open] == 'function' then
    open[#open], open[#open + 1] = 'body', '(parameters'
  elseif OPENERS[token] then
    open[#open + 1] = token
  elseif CLOSERS[token] and table.remove(open) == '(parameters' then
    return ')parameters'
  end
  return token
end

return function(text)
  local parts, open, previous, copied = {}, {}, ';', 1
  local at, after = next_token(text, 1)
  while at do
    local gap, token = text:sub(copied, at - 1), text:sub(at, after - 1)
    if token == ';' and BEFORE_STATEMENT[previous] and open[#open] ~= '{' then
      parts[#parts + 1] = gap .. ' '
    elseif token == 'break' then
      parts[#parts + 1] = gap .. 'do break end'
    elseif
      token == '('
      and previous:find('[%w_\128-\255%)%]}\'"]$')
      and not BEFORE_STATEMENT[previous]
    then
      parts[#parts + 1] = token .. gap
    else
      parts[#parts + 1] = gap .. token
    end
    previous, copied = track(open, token), after
    at, after = next_token(text, after)
  end
  return table.concat(parts) .. text:sub(copied)
end
