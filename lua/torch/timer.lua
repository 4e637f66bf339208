-- Clocks, and torch.isatty.
local ffi = require('ffi')
local raise = require('luatorch.errors').raise

require('luatorch.host').import('timer').register()

ffi.cdef('int lt_clock_gettime(int clock, int64_t *time) asm("clock_gettime");')
local REAL_TIME, now = 0, ffi.new('int64_t[2]')

-- The present time, in seconds since 1970.
function torch.tic()
  ffi.C.lt_clock_gettime(REAL_TIME, now)
  return tonumber(now[0]) + tonumber(now[1]) * 1e-9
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
  return require('luatorch.output').is_terminal(file)
end
