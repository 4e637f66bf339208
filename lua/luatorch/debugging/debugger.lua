-- Stops a script and looks into its frames, for luatorch/_debugging/debugger.py.
local echo = require('luatorch.repl.echo')
local errors = require('luatorch.errors')
local failure = require('nn.failure')
local frames = require('luatorch.debugging.frames')
local host = require('luatorch.bridge.host')

local debugger = {}

-- What Python gets of a stack: a table of functions for each frame.
local function views_of(stack)
  local views = {}
  for i, frame in ipairs(stack) do
    local environment, upvalues = frames.environment(frame), frames.upvalues(frame)
    local function described(names)
      local pairs = {}
      for k, name in ipairs(names) do
        pairs[k] = { name, echo.brief(environment[name]) }
      end
      return pairs
    end
    views[i] = { title = frame.title, file = frame.file, line = frame.line }
    views[i].scope = { environment = environment, varargs = frame.varargs }
    views[i].scope.visible = function()
      local variables = {}
      for _, names in ipairs({ upvalues, frame.names }) do
        for _, name in ipairs(names) do
          variables[name] = environment[name]
        end
      end
      return setmetatable(variables, { __index = _G })
    end
    views[i].variables = function()
      return described(frame.names), described(upvalues)
    end
  end
  return views
end

-- Whether a prompt is open, at which an error or a NaN must not open another.
debugger.is_stopped = false

-- Opens the prompt, and returns when the user goes on. `first` takes the innermost frame's place.
function debugger.stop(reason, first)
  local stack, was_stopped = frames.capture(), debugger.is_stopped
  if first then
    stack[1] = first
  end
  frames.set_running(stack, true)
  debugger.is_stopped = true
  host.import('interactive').stop(reason, views_of(stack), first ~= nil)
  debugger.is_stopped = was_stopped
  frames.set_running(stack, false)
end

local failed

-- A container catches its layer's error and raises it again, when the frames that matter are gone.
local function is_raised_again()
  for level = 3, 7 do
    local info = debug.getinfo(level, 'f')
    if info and info.func == failure.rethrow then
      return true
    end
  end
end

local function keep_frames()
  if not is_raised_again() then
    failed = nil
    failed = frames.capture()
  end
end

-- From now on, the frames of the last error are kept. Compiled code drops the variables that it no
-- longer needs, so nothing is compiled.
function debugger.watch_errors()
  jit.off()
  jit.flush()
  function errors.witness()
    pcall(keep_frames)
  end
end

function debugger.failed_frames()
  debugger.is_stopped = true
  return views_of(failed or {})
end

return debugger
