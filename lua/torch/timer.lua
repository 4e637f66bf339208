-- Clocks, and torch.isatty.
local ffi = require('ffi')
local raise = require('luatorch.errors').raise

ffi.cdef('int lt_clock_gettime(int clock, int64_t *time) asm("clock_gettime");')
local REAL_TIME, MONOTONIC, now = 0, 1, ffi.new('int64_t[2]')

local function seconds(clock)
  ffi.C.lt_clock_gettime(clock, now)
  return tonumber(now[0]) + tonumber(now[1]) * 1e-9
end

require('luatorch.bridge.host').import('timer').register()

-- The timer does not count its own calls into Python (see luatorch/_lua/services/timer.py).
local Timer, since = torch.getmetatable('torch.Timer'), setmetatable({}, { __mode = 'k' })
local implementations = require('luatorch.bridge.registry').implementations

local function wrap(name, wrapper)
  local method = Timer[name]
  Timer[name] = function(timer)
    return wrapper(method, timer)
  end
  implementations[Timer[name]] = implementations[method]
end

local function stamp_after(method, timer)
  timer = method(timer)
  since[timer] = 0 -- growing the table takes time too
  since[timer] = seconds(MONOTONIC)
  return timer
end

local function stamp_before(method, timer)
  return method(timer, seconds(MONOTONIC), since[timer] or 0)
end

wrap('new', stamp_after)
wrap('reset', stamp_after)
wrap('resume', function(method, timer)
  return method(timer)
end)
wrap('time', stamp_before)
wrap('stop', stamp_before)
debug.getmetatable(torch.Timer).__call = function()
  return Timer.new()
end

-- The present time, in seconds since 1970.
function torch.tic()
  return seconds(REAL_TIME)
end

-- The seconds that have passed since torch.tic() returned `start`.
function torch.toc(start)
  if not tonumber(start) then
    raise("bad argument #1 to 'toc' (number expected, got %s)", type(start))
  end
  return torch.tic() - start
end

-- Whether a file of Lua's io library is a terminal.
function torch.isatty(file)
  if io.type(file) ~= 'file' then
    raise("bad argument #1 to 'isatty' (FILE* expected, got %s)", io.type(file) or type(file))
  end
  return require('luatorch.bridge.output').is_terminal(file)
end
