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

-- Torch7 stores nothing for a timer, so the next value follows at once. luatorch 26dc9fc stored a
-- table of these fields, under the same version.
local STORED_FIELDS = { real = true, running = true, sys = true, user = true }

local function starts_stored_count(file)
  local is_new_table = file:readInt() == 3 and file:readInt() > 0
  if is_new_table and file:readInt() == 4 and file:readInt() == 2 then
    local length = file:readInt()
    return length > 0 and length < 8 and STORED_FIELDS[file:readChar(length):string()]
  end
end

local function has_stored_count(file)
  local streams = require('torch.file.stream')
  local stream = streams.state_of(file).stream
  if not streams.peek(stream, 1):find('[3\3]') then
    return false
  elseif streams.size(stream) < 0 then
    return true -- a pipe cannot be wound back, and a table is hardly ever a key
  end
  local start, failed, ended = file:position(), stream.failed, stream.ended
  local ok, found = pcall(starts_stored_count, file)
  file:seek(start)
  stream.failed, stream.ended = failed, ended
  return ok and found
end

local restore = Timer.read

function Timer:read(file)
  restore(self, has_stored_count(file) and file:readObject() or nil)
end

function Timer.write() end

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
