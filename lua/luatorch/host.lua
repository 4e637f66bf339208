-- Lua's half of the bridge to Python; luatorch/_lua/bridge.py is the other.
local errors = require('luatorch.errors')
local handles = require('luatorch.handles')
local setup = require('luatorch.setup')

local host = { adopt = handles.adopt, identify = handles.identify }

local enter = setup.enter

local function returned(ok, ...)
  if not ok then
    errors.raise((...))
  end
  return ...
end

-- A Python callable as a real Lua function.
function host.wrap(callable)
  return function(...)
    return returned(enter(callable, ...))
  end
end

-- host.import('paths') is the table of functions that luatorch/_packages/paths.py exports.
host.import = host.wrap(setup.import)

local function capture(value)
  return { errors.describe(value), errors.traceback(2), value }
end

local function outcome(ok, ...)
  if ok then
    return true, ...
  end
  local failure = ...
  -- The handler does not run when memory or the stack is exhausted.
  if type(failure) ~= 'table' then
    return false, tostring(failure), '', failure
  end
  return false, failure[1], failure[2], failure[3]
end

-- Returns true and the results, or false, the message, the traceback and the error value.
function host.protect(callee, ...)
  return outcome(xpcall(callee, capture, ...))
end

-- What Python does to Lua values, as functions that it can call under `protect`.
host.operations = {
  require = require,
  tostring = tostring,
  get = function(object, key)
    return object[key]
  end,
  set = function(object, key, value)
    object[key] = value
  end,
  length = function(object)
    return #object
  end,
  keys = function(object)
    local keys = {}
    for key in pairs(object) do
      keys[#keys + 1] = key
    end
    return keys
  end,
  execute = function(code, name, ...)
    local chunk, problem = loadstring(code, name)
    if not chunk then
      error(problem, 0)
    end
    return chunk(...)
  end,
}

return host
