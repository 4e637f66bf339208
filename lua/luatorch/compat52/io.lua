-- Lua 5.2's results for writing to a file, closing a pipe and running a command.
-- luacheck: ignore 122
local ffi = require('ffi')

ffi.cdef([[
int lt_pclose(void *file) asm("pclose");
const char *lt_strerror(int code) asm("strerror");
]])

local methods = getmetatable(io.stdout).__index
local write, close, execute, popen, output =
  methods.write, methods.close, os.execute, io.popen, io.output

local function command_results(status)
  if status == -1 then
    return nil, ffi.string(ffi.C.lt_strerror(ffi.errno())), ffi.errno()
  elseif status % 128 ~= 0 then
    return nil, 'signal', status % 128
  end
  return status == 0 or nil, 'exit', math.floor(status / 256)
end

function os.execute(command)
  if command == nil then
    return execute() ~= 0
  end
  return command_results(execute(command))
end

-- A mistake is reported at the line that called the writer, which tail-calls this.
local function written(file, ok, succeeded, ...)
  if not ok then
    local position, detail = tostring(succeeded):match("^bad argument #(%d+) to '.-' (.*)")
    local problem = position and ("bad argument #%d to 'write' %s"):format(position - 1, detail)
    error(problem or succeeded, 2)
  elseif not succeeded then
    return nil, ...
  end
  return file
end

function methods.write(file, ...)
  return written(file, pcall(write, file, ...))
end

function io.write(...)
  local file = output()
  return written(file, pcall(write, file, ...))
end

local pipes = setmetatable({}, { __mode = 'k' })

local function remembered(pipe, ...)
  if pipe then
    pipes[pipe] = true
  end
  return pipe, ...
end

function io.popen(command, mode)
  return remembered(popen(command, mode or 'r'))
end

-- LuaJIT's own close drops a command's status, so we close the stream and then clear LuaJIT's pointer
-- to it. That pointer is the first field of the file's userdata, which is checked before it is written.
function methods.close(file)
  local slot = pipes[file] and ffi.cast('void **', tonumber(('%p'):format(file)))
  if not slot or slot[0] == nil or slot[0] ~= ffi.cast('void *', file) then
    return close(file)
  end
  local stream = slot[0]
  slot[0] = nil
  return command_results(ffi.C.lt_pclose(stream))
end

function io.close(file)
  return methods.close(file or output())
end
