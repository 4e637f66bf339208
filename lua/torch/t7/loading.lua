-- Reads the one object of a whole file, whichever way it is encoded, and explains any failure.
local errors = require('luatorch.errors')
local functions = require('torch.t7.functions')
local kinds = require('torch.file.kinds')
local reader = require('torch.t7.reader')
local streams = require('torch.file.stream')
local PYTHON_NOTE = require('torch.t7.format').PYTHON_NOTE

local loading = {}

local ENCODINGS = { ascii = 'ascii', binary = 'binary', b32 = 'binary', b64 = 'binary' }
local ENCODING_OF_KIND = { t7 = 'binary', ['t7-ascii'] = 'ascii' }
local OPTIONS = { format = 'string', referenced = 'boolean', bytecode = 'boolean' }

-- The arguments after the source, which are a format and `referenced`, or a table of options.
function loading.options(format, referenced)
  local options = type(format) == 'table' and format or { format = format, referenced = referenced }
  for name, value in pairs(options) do
    if not OPTIONS[name] then
      errors.raise('unknown option %s: expected format, referenced or bytecode', tostring(name))
    elseif name == 'format' and not ENCODINGS[value] then
      errors.raise('"binary", "b32", "b64" or "ascii" (or nil) expected for mode')
    elseif type(value) ~= OPTIONS[name] then
      errors.raise('true or false (or nil) expected for %s', name)
    end
  end
  return options
end

local function first_bytes(file)
  return file:binary():quiet():readChar(kinds.HEAD):string()
end

local function without_position(problem)
  return (errors.describe(problem):gsub('^[^\n]-:%d+: ', ''):gsub('^File: ', ''))
end

local function explain_failure(file, problem)
  local stream, missing = streams.state_of(file).stream, reader.missing_classes(file)
  local cause = without_position(problem)
  if stream.ended then
    cause = ('the file ends too soon, so it is probably cut off (%s)'):format(cause)
  elseif streams.size(stream) >= 0 then
    cause = ('%s (before byte %.0f; the file may be damaged)'):format(cause, file:position())
  end
  if missing[1] then
    local hint = '%s. If one of these undefined classes has its own `write`, define it first: %s'
    return hint:format(cause, table.concat(missing, ', '))
  end
  return cause
end

-- Nothing marks a file from a 32-bit system, so it is one if it reads as one, to its last byte.
local function read_with_short_longs(file)
  local state = streams.state_of(file)
  state.reader, state.stream.short_longs = nil, true
  local ok, value = pcall(file.readObject, file:seek(1))
  return ok and file:position() > streams.size(state.stream), value
end

-- Returns true and the object, or false and the cause of the failure.
local function read_whole(file, options)
  local state = streams.state_of(file)
  local stream, wanted = state.stream, ENCODINGS[options.format]
  local encoding = ENCODING_OF_KIND[kinds.of_bytes(streams.peek(stream, 4))]
  if not encoding then
    return false, 'it is ' .. select(2, kinds.of_bytes(first_bytes(file)))
  elseif wanted and wanted ~= encoding then
    return false, ('it is in %s format, not %s'):format(encoding, wanted)
  end
  stream.binary, stream.short_longs = encoding == 'binary', options.format == 'b32'
  stream.accepts_crlf = true
  state.referenced = options.referenced ~= false
  local ok, value = pcall(file.readObject, file)
  if ok and stream.ended and not wanted then
    ok, value = false, 'its last line is incomplete'
  end
  if ok then
    return true, value
  end
  local cause = explain_failure(file, value)
  if state.shortfall == 4 and stream.binary then
    -- A lone storage that lost four bytes is also a whole one from a 32-bit system.
    return false, cause .. ". If it comes from a 32-bit system, load it in the format 'b32'"
  elseif stream.binary and wanted == options.format and streams.size(stream) >= 0 then
    ok, value = read_with_short_longs(file)
  end
  if ok then
    return true, value
  end
  return false, cause
end

local function note_in(value)
  return type(value) == 'string' and value:match('^' .. PYTHON_NOTE .. '(.*)')
end

-- Adds the rest of the file's objects to `list`. Bytes that are no object are counted in `unread`.
local function read_rest(file, list)
  local stream = streams.state_of(file).stream
  while streams.peek(stream, 4):find(stream.binary and '.' or '%S') do
    local start = file:position()
    local ok, value = pcall(file.readObject, file)
    if not ok then
      list.unread = streams.size(stream) - start + 1
      break
    elseif not note_in(value) then
      list.count = list.count + 1
      list[list.count] = value
    end
  end
  return true, list
end

-- Adds the `note` for Python, if that comes next.
local function read_note(file, list)
  local stream = streams.state_of(file).stream
  if streams.peek(stream, 4) == '\2\0\0\0' then
    local ok, value = pcall(file.readObject, file)
    if not ok then
      return false, explain_failure(file, value)
    end
    list.note = note_in(value) or nil
  end
  return true, list
end

local function read_and_go_on(file, options, go_on)
  local ok, value = read_whole(file, options)
  if ok and go_on then
    return go_on(file, { value, count = 1 })
  end
  return ok, value
end

-- Returns the object and the names of the classes that it lacks, and closes the file. With `go_on`,
-- which is one of the two above, the first result is a list of objects, with their `count`.
function loading.read(file, options, go_on)
  local name = streams.state_of(file).name
  local finished, ok, value =
    functions.pcall_loading(options.bytecode, name ~= nil, read_and_go_on, file, options, go_on)
  local missing = reader.missing_classes(file)
  streams.finish(file, false)
  if not (finished and ok) then
    local source = name and '<' .. name .. '>' or 'the serialized data'
    errors.raise('cannot load %s: %s', source, finished and value or without_position(ok))
  end
  return value, missing
end

-- For Python, which gives its own warning. Returns a list with the first object or `every` one,
-- and the warning's text, if any.
function loading.read_for_python(name, bytecode, every)
  local file = streams.open_disk(name, 'r')
  streams.state_of(file).silent = true
  local value, missing =
    loading.read(file, { bytecode = bytecode }, every and read_rest or read_note)
  return value, missing[1] and reader.describe_missing(file, missing)
end

return loading
