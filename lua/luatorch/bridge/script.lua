-- Runs programs, for `th` and Runtime.run_file.
local code_of = require('luatorch.compat52.source').code_of

local script = {}

local function compiled(chunk, problem)
  if not chunk then
    error(problem, 0)
  end
  return chunk
end

-- The chunk `<head> return <expressions>`, or nil and a message. A plain `return f()` would be a tail
-- call, which leaves errors no line to point at.
function script.returning(head, expressions, name)
  local plain, problem = loadstring(head .. 'return ' .. expressions, name)
  local framed = '%sreturn (function(...) return ... end)(%s)'
  return plain and loadstring(framed:format(head, code_of(expressions)), name) or plain, problem
end

function script.evaluate(expressions, name, ...)
  return compiled(script.returning('', expressions, name))(...)
end

function script.execute(code, name, ...)
  return compiled(loadstring(code, name))(...)
end

function script.set_arguments(name, arguments)
  rawset(_G, 'arg', table.move(arguments, 1, #arguments, 1, { [0] = name }))
end

-- With no path, the script is the standard input.
function script.start(path, arguments)
  return compiled(loadfile(path))(unpack(arguments))
end

function script.run(path, arguments)
  script.set_arguments(path, arguments)
  return script.start(path, arguments)
end

function script.monitor_globals(is_error)
  _G.monitor_G(is_error and function(message)
    error(message, 0)
  end)
end

function script.flush()
  io.stdout:flush()
end

return script
