-- The native streams behind torch.File objects (native/files/stream.h).
local ffi = require('ffi')
local class = require('luatorch.class')
local native = require('luatorch.ffi.native')
local raise = require('luatorch.errors').raise

local streams = {}

ffi.cdef([[
typedef struct {
  bool readable, writable, binary, spacing, quiet, swapped, short_longs, accepts_crlf, failed, ended;
  int64_t text_length;
  int64_t private_part[13];
} lt_stream;
]])

-- Element types, by their codes.
streams.CHAR, streams.INT, streams.LONG, streams.DOUBLE = 1, 3, 4, 7

for name in
  ([[close read_number write_number read_elements write_elements read_storage write_storage
  write_counted write_raw shortfall size position seek seek_end flush stop_buffering]]):gmatch(
    '%S+'
  )
do
  streams[name] = native.bind('file_' .. name, 'File')
end

-- These return text that may hold zeros.
for _, name in ipairs({ 'read_counted', 'read_until', 'peek' }) do
  local kernel, result = native.kernel('file_' .. name), native.results.s
  local takes_argument = name ~= 'read_counted'
  streams[name] = function(stream, argument)
    local status = takes_argument and kernel(stream, argument, result) or kernel(stream, result)
    local text = status ~= 1 and ffi.string(result[0], stream.text_length)
    if status ~= 0 then
      native.attend(status, 'File')
    end
    return text
  end
end

-- file -> { stream, name, open, referenced }, and whatever the object reader and writer add.
local states = setmetatable({}, { __mode = 'k' })

function streams.state_of(file)
  return states[file] or raise('expected a torch.File, got %s', class.type(file))
end

local new_stream = ffi.typeof('lt_stream')

local function new_file(class_name, stream, mode, name)
  stream.readable, stream.writable = mode ~= 'w', mode ~= 'r'
  local file = newproxy()
  debug.setmetatable(file, class.metatables[class_name])
  states[file] = { stream = stream, name = name, open = true, referenced = true }
  return file
end

-- Closes a file. Unless `keep` is true, nothing is raised and a replacement is given up.
function streams.finish(file, keep)
  local state = streams.state_of(file)
  state.open, state.reader, state.writer, state.storage, state.text = false, nil, nil, nil, nil
  streams.close(state.stream, keep)
end

function streams.mode_letters(readable, writable)
  return (readable and 'r' or ' ') .. (writable and 'w' or ' ')
end

local function opener(class_name, kernel_name)
  local open = native.bind(kernel_name, 'open')
  return function(name, mode, quiet)
    if type(name) ~= 'string' and type(name) ~= 'number' then
      raise('bad argument #1 (a file name is a string, got %s)', class.type(name))
    end
    name = tostring(name)
    local stream = new_stream()
    local ok, outcome = false, 'open: the name holds a zero byte'
    if not name:find('\0', 1, true) then
      ok, outcome = pcall(open, stream, name, mode ~= 'w', mode ~= 'r')
    end
    if ok then
      return new_file(class_name, stream, mode, name)
    elseif not quiet then
      local letters = streams.mode_letters(mode ~= 'w', mode ~= 'r')
      raise(
        'cannot open <%s> in mode %s (%s)',
        name,
        letters,
        outcome:match('open: (.*)') or outcome
      )
    end
  end
end

streams.open_disk = opener('torch.DiskFile', 'file_open_disk')
streams.open_pipe = opener('torch.PipeFile', 'file_open_pipe')
streams.open_replacement = opener('torch.DiskFile', 'file_open_replacement')

local open_memory = native.bind('file_open_memory', 'MemoryFile')

-- If `terminated`, the storage's last byte is a zero that follows the contents.
function streams.open_memory(storage, mode, terminated)
  local stream = new_stream()
  open_memory(stream, storage, terminated)
  local file = new_file('torch.MemoryFile', stream, mode)
  states[file].storage = storage
  return file
end

-- A file that reads a string where it lies. The storage over those bytes is never handed out, as it
-- could outlive the string, or change it.
function streams.open_text(text)
  local file = streams.open_memory(torch.CharStorage(#text, ffi.cast('void *', text)), 'r', false)
  states[file].text, states[file].storage = text, nil
  return file
end

return streams
