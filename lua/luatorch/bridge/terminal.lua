-- What is known of the terminal behind standard output.
local ffi = require('ffi')

-- Under a name of our own, because a script's later declaration of the same function is ignored.
ffi.cdef([[
int lt_ioctl(int descriptor, unsigned long request, ...) asm("ioctl");
]])

local STANDARD_OUTPUT, TIOCGWINSZ = 1, 0x5413

local terminal = {}

function terminal.is_attached()
  return require('luatorch.bridge.output').is_terminal(io.stdout)
end

function terminal.columns()
  local size = ffi.new('unsigned short[4]')
  ffi.C.lt_ioctl(STANDARD_OUTPUT, TIOCGWINSZ, size)
  return size[1] > 0 and size[1] or 80
end

return terminal
