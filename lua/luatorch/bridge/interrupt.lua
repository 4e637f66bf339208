-- Ctrl-C, and the errors that `pcall` cannot stop. native/core/interrupt.cpp handles the signal.
local ffi = require('ffi')
local errors = require('luatorch.errors')
local native = require('luatorch.ffi.native')

local getinfo, sethook = debug.getinfo, debug.sethook

local interrupt = {}

local watch, unwatch = native.kernel('interrupt_watch'), native.kernel('interrupt_unwatch')
local acknowledge = native.kernel('interrupt_acknowledge')
local throw = assert(package.loadlib(require('luatorch.setup').library, 'lt_lua_unwind'))

-- `in_script` is false while Python or the bridge itself is running.
local watcher = ffi.new('struct { void *state, *outer; bool in_script, guards_loops; }')
interrupt.watcher = watcher

-- Hooks belong to the whole interpreter, so any of its threads can stand for it.
interrupt.thread = coroutine.create(error)
watcher.state = ffi.cast('void *', tonumber(('%p'):format(interrupt.thread)))

local run_signal_handlers, spared_source
local unwinding_message, unwinding_traceback

-- Whether Ctrl-C means anything is for Python's handler to say: it usually raises.
local function heed()
  if unwinding_message then
    throw()
  end
  sethook()
  acknowledge()
  run_signal_handlers()
end

-- LuaJIT calls the profiler's function on a coroutine of its own, and ends the process if it fails.
local on_sample, sampling_thread

local function take_sample(thread)
  sampling_thread = coroutine.running()
  if on_sample then
    pcall(on_sample, thread)
  end
end

local function may_interrupt()
  return watcher.in_script and coroutine.running() ~= sampling_thread
end

local function on_instruction()
  local frame = may_interrupt() and getinfo(2, 'Sf')
  if frame and frame.source ~= spared_source and frame.func ~= take_sample then
    heed()
  end
end
jit.off(on_instruction)

function interrupt.connect(python_function)
  run_signal_handlers = python_function
  debug.getregistry()['luatorch.on_instruction'] = on_instruction
  function native.on_interrupt()
    if may_interrupt() then
      heed()
    end
  end
end

-- The file that defines `func` is never interrupted.
function interrupt.spare(func)
  spared_source = getinfo(func, 'S').source
end

-- Raises an error again at every instruction, until it has reached Python.
function interrupt.unwind(message)
  if not unwinding_message then
    errors.witness()
    unwinding_traceback, unwinding_message = errors.traceback(2), message
  end
  sethook(on_instruction, '', 1)
  throw()
end

local watching = false

-- Starts to listen for Ctrl-C. Returns false if an outer call does so already.
function interrupt.watch()
  if watching then
    return false
  end
  watching = true
  watch(watcher)
  return true
end

-- Ends a call from Python. Returns the message and traceback of what was unwinding, if anything.
function interrupt.settle(stop_watching)
  if stop_watching then
    watching = false
    unwatch()
  end
  local message = unwinding_message
  if message then
    unwinding_message = nil
    sethook()
  end
  return message, unwinding_traceback
end

-- Compiled loops run no hooks, but while LuaJIT's profiler is on they check its flag on each line, and the
-- signal handler can set it. That costs a little, so only interactive runtimes ask for it.
-- `sampler(thread)` is called after each SIGPROF.
function interrupt.guard_loops(sampler)
  on_sample = sampler or on_sample
  if watcher.guards_loops then
    return
  end
  require('jit.profile').start('li1000000', take_sample)
  native.bind('interrupt_stop_sampling')()
  watcher.guards_loops = true
end

return interrupt
