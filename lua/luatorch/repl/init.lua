-- Compiles and runs what is typed at the prompt, for luatorch/_repl.
local fields = require('luatorch.bridge.fields')
local host = require('luatorch.bridge.host')
local pretty = require('luatorch.environment.pretty')
local returning = require('luatorch.bridge.script').returning

local repl = {}

-- The echo of a tensor or storage with more elements shows only its corners.
local MOST_ECHOED = 1000

local results = {}

-- Makes the last line of a block its result, where that cannot change what the block means.
local function returning_last_line(text, name, is_valid)
  local start = text:match('^.*\n()')
  local head, last = text:sub(1, (start or 1) - 1), text:sub(start or 1)
  if start and (last:find('^%s*[%a_]') or not is_valid) and loadstring(head) then
    return returning(head, last, name)
  end
end

-- A chunk, or nil and what is wrong with the text as statements and as expressions.
local function compile(text, name)
  text = text:gsub('^%s*=', ''):match('^.*[^%s;]') or ''
  local chunk, expression_problem = returning('', text, name)
  if chunk then
    return chunk
  end
  local statements, problem = loadstring(text, name)
  return returning_last_line(text, name, statements) or statements, problem, expression_problem
end

local function stops_short(problem, text)
  -- A quoted string goes on in the next line only after a backslash.
  return problem:sub(-7) == "'<eof>'"
    and (not problem:find('unfinished string', 1, true) or text:find('\\z?$'))
end

-- 'complete', 'unfinished' or 'wrong'.
function repl.check(text)
  local chunk, problem, expression_problem = compile(text, '=stdin')
  if chunk then
    return 'complete'
  end
  local is_unfinished = stops_short(problem, text) or stops_short(expression_problem, text)
  return is_unfinished and 'unfinished' or 'wrong'
end

function repl.remember(value)
  if value ~= nil then
    results[#results + 1] = value
    rawset(_G, '_', value)
    rawset(_G, '_LAST', value)
  end
end

local function element_count(value)
  return torch.isTensor(value) and value:nElement() or torch.isStorage(value) and value:size() or 0
end

local function abridged(value)
  local sizes = torch.isTensor(value) and value:size():totable() or { value:size() }
  local text = ('%s\n[%s of size %s]\n'):format(
    host.import('interactive').corners(value),
    torch.type(value),
    table.concat(sizes, 'x')
  )
  return setmetatable({}, {
    __tostring = function()
      return text
    end,
  })
end

local function echo(is_quiet, ...)
  local values, count = { ... }, select('#', ...)
  repl.remember(values[1])
  if not is_quiet then
    for i = 1, count do
      if element_count(values[i]) > MOST_ECHOED then
        values[i] = abridged(values[i])
      end
    end
    io.stdout:write(pretty.format(unpack(values, 1, count)))
  end
end

-- A semicolon at the end keeps the results from being shown.
function repl.run(text, name)
  local chunk, problem = compile(text, '=' .. name)
  if not chunk then
    error(problem, 0)
  end
  echo(text:find(';%s*$'), chunk())
end

-- Through Lua's own buffer, so that piped input can feed `io.read` too.
function repl.read_line()
  return io.stdin:read('*l')
end

function repl.write(text)
  io.stdout:write(text)
  io.stdout:flush()
end

-- The space-separated names of the fields, or methods, of the value that `keys` lead to.
function repl.members(keys, only_methods)
  return table.concat(fields.names(fields.follow(_G, keys), only_methods), ' ')
end

rawset(_G, '_RESULTS', results)

return repl
