-- Lua's half of the calls to and from Python; luatorch/_lua/bridge.py is the other.
local errors = require('luatorch.errors')
local hint = require('luatorch.bridge.hint')
local interrupt = require('luatorch.bridge.interrupt')
local operations = require('luatorch.bridge.operations')
local transfer = require('luatorch.bridge.transfer')
local enter = require('luatorch.setup').enter

local pcall, xpcall, running = pcall, xpcall, coroutine.running
local send, receive, watcher = transfer.send, transfer.receive, interrupt.watcher

local host = {}

local RETURNED, FAILED, FAILED_WITH_VALUE, UNWINDING = 0, 1, 2, 3

-- A call back into Lua clears the main stack, which may hold a coroutine's only reference.
local waiting = {}

-- Hands Python back an exception that it raised outside its own `try`.
local function retried(ok, ending, ...)
  if not ok and type(ending) == 'userdata' then
    return pcall(enter, ending)
  end
  return ok, ending, ...
end

local function answered(coroutine, in_script, ok, ending, ...)
  waiting[coroutine], watcher.in_script = nil, in_script
  if not ok then
    error(type(ending) == 'string' and ending or 'stack overflow in calls to Python', 0)
  elseif ending == RETURNED then
    return receive(...)
  elseif ending == FAILED then
    errors.raise((receive(...)))
  elseif ending == FAILED_WITH_VALUE then
    error((receive(...)), 0)
  end
  interrupt.unwind((receive(...)))
end

local function ask(...)
  local coroutine, in_script = running() or waiting, watcher.in_script
  waiting[coroutine], watcher.in_script = true, false
  return answered(coroutine, in_script, retried(pcall(enter, nil, ...)))
end

local function keep_frame(...)
  return ...
end

-- A Python callable is a real Lua function.
function transfer.new_function()
  local function proxy(...)
    return keep_frame(ask(send(proxy, ...)))
  end
  return proxy
end

local function exit_status(status)
  if status == nil or type(status) == 'boolean' then
    return status == false and 1 or 0
  end
  return tonumber(status)
    or errors.raise("bad argument #1 to 'exit' (number expected, got %s)", type(status))
end

-- host.import('paths') is the table of functions that luatorch/_lua/services/paths.py exports.
function operations.connect(import)
  host.import = import
  local process = import('process')
  interrupt.connect(process.run_signal_handlers)
  function os.exit(status) -- luacheck: ignore 122
    process.leave(exit_status(status))
  end
end

local function capture(value)
  watcher.in_script = false
  if type(value) == 'string' and value:find('stack overflow$') then
    -- There is no room left for calls of our own.
    return { value, debug.traceback('', 2):match('^\n(.-)\n%s*[^\n]*/host%.lua:') or '', value }
  end
  errors.witness()
  local message = errors.describe(value)
  local advice = hint.for_error(message, 2)
  return { message, (advice and advice .. '\n' or '') .. errors.traceback(2), value }
end

local function leave_script(...)
  watcher.in_script = false
  return send(...)
end

local function run(operation, ...)
  watcher.in_script = true
  return leave_script(operations[operation](...))
end

local function receive_and_run(operation, ...)
  return run(operation, receive(...))
end

local function finish(watching, ok, ...)
  watcher.in_script = false
  local message, traceback = interrupt.settle(watching)
  if message then
    return UNWINDING, send(message, traceback, nil)
  elseif ok then
    return RETURNED, ...
  end
  local failure = ...
  -- The handler does not run when memory or the stack is exhausted.
  if type(failure) ~= 'table' then
    collectgarbage()
    return FAILED, send(tostring(failure), '', nil)
  end
  return FAILED, send(failure[1], failure[2], failure[3])
end

-- Every call from Python. Returns how it ended, and a message with the results or with an error's
-- text, traceback and value.
function host.protect(operation, on_main_thread, ...)
  local watching = on_main_thread and interrupt.watch()
  return finish(watching, xpcall(receive_and_run, capture, operation, ...))
end

interrupt.spare(host.protect)

return host
