-- Compiles and runs what is typed at the prompt, for luatorch/_repl.
local code_of = require('luatorch.compat52.source').code_of
local echo = require('luatorch.repl.echo')
local fields = require('luatorch.bridge.fields')
local host = require('luatorch.bridge.host')
local returning = require('luatorch.bridge.script').returning

local repl = {}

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
  text = text:gsub('^(%s*)=', '%1')
  -- A comment at the end would hide the last line, but one that is not closed is an error.
  local code = code_of(text)
  text = (loadstring(text:sub(#code + 1)) and code or text):match('^.*[^%s;]') or ''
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

local function show(is_quiet, ...)
  repl.remember((...))
  if not is_quiet then
    io.stdout:write(echo.format(...))
  end
end

-- A semicolon at the end keeps the results from being shown. A `scope` has the `environment` and the
-- `varargs` to run with, and `visible()` gives a table of its variables.
function repl.run(text, name, lines_before, scope)
  local chunk, problem = compile(('\n'):rep(lines_before) .. text, '=' .. name)
  if not chunk then
    error(problem, 0)
  elseif scope then
    setfenv(chunk, scope.environment)
  end
  local varargs = scope and scope.varargs or { n = 0 }
  show(code_of(text):find(';$'), chunk(unpack(varargs, 1, varargs.n)))
end

local function root_of(scope)
  return scope and scope.visible() or _G
end

function repl.describe(name, scope)
  return host.import('interactive').describe(name, root_of(scope))
end

function repl.help(name, scope)
  io.stdout:write(host.import('interactive').help(name, root_of(scope)), '\n')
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
function repl.members(keys, only_methods, scope)
  return table.concat(fields.names(fields.follow(root_of(scope), keys), only_methods), ' ')
end

rawset(_G, '_RESULTS', results)

return repl
