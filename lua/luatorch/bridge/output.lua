-- Where Lua's standard output and error go: to the process's streams, or to Python's.
local ffi = require('ffi')
local host = require('luatorch.bridge.host')
local raise = require('luatorch.errors').raise

local output = {}

-- Under names of our own, since scripts declare these functions too.
ffi.cdef('int lt_fileno(void *file) asm("fileno"); int lt_isatty(int fd) asm("isatty");')

local python
local followed = {} -- file -> the name of Python's stream

function output.is_terminal(file)
  if followed[file] then
    return python.is_terminal(followed[file])
  end
  return ffi.C.lt_isatty(ffi.C.lt_fileno(file)) == 1
end

local function joined(...)
  local pieces = { ... }
  for i = 1, select('#', ...) do
    local kind = type(pieces[i])
    if kind ~= 'string' and kind ~= 'number' then
      raise("bad argument #%d to 'write' (string expected, got %s)", i, kind)
    end
  end
  return table.concat(pieces)
end

-- luacheck: push ignore 122
function output.follow_python()
  local stdout, current_output = io.stdout, io.output
  local methods = getmetatable(stdout).__index
  local write_to_file, flush_file = methods.write, methods.flush
  python, followed = host.import('output'), { [stdout] = 'stdout', [io.stderr] = 'stderr' }

  local function write(file, ...)
    if not followed[file] then
      return write_to_file(file, ...)
    end
    python.write(followed[file], joined(...))
    return file
  end

  local function flush(file)
    if not followed[file] then
      return flush_file(file)
    end
    python.flush(followed[file])
    return true
  end

  methods.write, methods.flush = write, flush
  function io.write(...)
    return write(current_output(), ...)
  end
  function io.flush()
    return flush(current_output())
  end
  function _G.print(...)
    local pieces = { ... }
    for i = 1, select('#', ...) do
      pieces[i] = tostring(pieces[i])
    end
    write(stdout, table.concat(pieces, '\t'), '\n')
  end
end
-- luacheck: pop

return output
