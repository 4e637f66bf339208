-- Runs script files, for `th` and Runtime.run_file.
local script = {}

local function compiled(chunk, problem)
  if not chunk then
    error(problem, 0)
  end
  return chunk
end

function script.execute(code, name)
  compiled(loadstring(code, name))()
end

function script.set_arguments(name, arguments)
  rawset(_G, 'arg', { [0] = name, unpack(arguments) })
end

-- With no path, the script is the standard input.
function script.start(path, arguments)
  return compiled(loadfile(path))(unpack(arguments))
end

function script.run(path, arguments)
  script.set_arguments(path, arguments)
  return script.start(path, arguments)
end

return script
