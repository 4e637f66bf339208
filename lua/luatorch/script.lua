-- Runs what `th` was given on its command line.
local errors = require('luatorch.errors')
local hint = require('luatorch.hint')

local script = {}

-- An uncaught error as `th` prints it.
function script.report(value)
  local message = errors.describe(value)
  local advice = hint.for_error(message, 2)
  return message .. '\n' .. (advice and advice .. '\n' or '') .. errors.traceback(2)
end

local function compiled(chunk, problem)
  if not chunk then
    error(problem, 0)
  end
  return chunk
end

local function run(steps, command)
  _G.arg = { [0] = command[1], unpack(command, 2) }
  for _, step in ipairs(steps) do
    if step[1] == '-l' then
      require(step[2])
    else
      compiled(loadstring(step[2], '=(command line)'))()
    end
  end
  if command[1] then
    compiled(loadfile(command[1]))(unpack(command, 2))
  end
end

-- `steps` lists the -l and -e options with their values; `command` is the script and its
-- arguments. Returns the exit status.
function script.main(steps, command)
  local ok, report = xpcall(run, script.report, steps, command)
  io.stdout:flush()
  if not ok then
    io.stderr:write('th: ', tostring(report), '\n')
  end
  return ok and 0 or 1
end

return script
