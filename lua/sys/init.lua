-- The sys package: clocks, sleeping and shell commands.
local ffi = require('ffi')
local paths = require('paths')

ffi.cdef([[
int lt_sys_clock(int clock, int64_t *time) asm("clock_gettime");
int lt_sys_sleep(const int64_t *time, int64_t *left) asm("nanosleep");
]])

local sys = {
  COLORS = require('sys.colors'),
  OS = 'linux',
  concat = paths.concat,
  dirname = paths.dirname,
}
_G.sys = sys

local timespec = ffi.new('int64_t[2]')

-- Seconds since 1970, to the microsecond.
function sys.clock()
  ffi.C.lt_sys_clock(0, timespec)
  return tonumber(timespec[0]) + tonumber(timespec[1]) * 1e-9
end

local started = sys.clock()

function sys.tic()
  started = sys.clock()
end

-- Seconds since the last `tic`, which are also printed if `verbose`.
function sys.toc(verbose)
  local elapsed = sys.clock() - started
  if verbose then
    print(elapsed)
  end
  return elapsed
end

local EINTR = 4

-- Ctrl-C ends the sleep. Other signals, such as the profiler's, do not.
function sys.sleep(seconds)
  timespec[0], timespec[1] = math.floor(seconds), seconds % 1 * 1e9
  repeat
    local status = ffi.C.lt_sys_sleep(timespec, timespec)
  until status == 0 or ffi.errno() ~= EINTR
end

function sys.usleep(microseconds)
  sys.sleep(microseconds / 1e6)
end

function sys.uname()
  return sys.OS
end

function sys.isNaN(value)
  return value ~= value
end

-- Runs a shell command, and returns what it wrote, without the space around it.
function sys.execute(command)
  local pipe = assert(io.popen(command .. ' 2>&1'))
  local output = pipe:read('*a') or ''
  pipe:close()
  return output:match('^.*%S', output:find('%S')) or ''
end

sys.fexecute = sys.execute

-- The argument is shell text, as it is for `execute`: scripts pass patterns such as '*.png'.
for name, command in pairs({ ls = 'ls ', ll = 'ls -l ', la = 'ls -a ', lla = 'ls -la ' }) do
  sys[name] = function(arguments)
    return sys.execute(command .. (arguments or ''))
  end
end

-- The folder and the name of the calling file.
function sys.fpath()
  local file = paths.concat((debug.getinfo(2, 'S').source:gsub('^@', '')))
  return paths.dirname(file), paths.basename(file)
end

-- The pieces between matches of a pattern. An empty first or last piece is left out.
function sys.split(text, separator)
  if type(separator) ~= 'string' and type(separator) ~= 'number' then
    error(("bad argument #2 to 'split' (pattern expected, got %s)"):format(type(separator)), 2)
  end
  text, separator = tostring(text), string.gsub(separator, '^%^', '%%^')
  local pieces, start, size = {}, 1, #text
  while start <= size do
    local first, last = text:find(separator, start)
    if first and last < start then -- an empty match separates nothing from nothing
      first, last = text:find(separator, start + 1)
    end
    if first ~= 1 then
      pieces[#pieces + 1] = text:sub(start, (first or 0) - 1)
    end
    start = (last or size) + 1
  end
  return pieces
end

return sys
