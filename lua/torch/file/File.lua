-- torch.File: the methods that files on disk, in memory and over pipes have in common.
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local reader = require('torch.t7.reader')
local streams = require('torch.file.stream')
local writer = require('torch.t7.writer')
local raise = require('luatorch.errors').raise

local state_of = streams.state_of

local File = class.newmetatable('torch.File', nil, function()
  raise('no constructor available: use torch.DiskFile, torch.MemoryFile or torch.PipeFile')
end)

local function stream_of(file)
  return state_of(file).stream
end

for method, setting in pairs({
  ascii = { 'binary', false },
  binary = { 'binary', true },
  autoSpacing = { 'spacing', true },
  noAutoSpacing = { 'spacing', false },
  pedantic = { 'quiet', false },
  quiet = { 'quiet', true },
  clearError = { 'failed', false },
}) do
  File[method] = function(self)
    stream_of(self)[setting[1]] = setting[2]
    return self
  end
end

for method, setting in pairs({
  hasError = 'failed',
  isAutoSpacing = 'spacing',
  isBinary = 'binary',
  isQuiet = 'quiet',
  isReadable = 'readable',
  isWritable = 'writable',
}) do
  File[method] = function(self)
    return stream_of(self)[setting]
  end
end

local function define_transfers(element)
  local code, storage_name = element.code, element.name .. 'Storage'
  local Storage = class.metatables['torch.' .. storage_name]

  File['read' .. element.name] = function(self, target)
    local stream = stream_of(self)
    if target == nil then
      return streams.read_number(stream, code)
    elseif rawequal(getmetatable(target), Storage) then
      return streams.read_storage(stream, target)
    end
    local storage =
      Storage.new(tonumber(target) or raise('nothing, number, or %s expected', storage_name))
    return storage:resize(streams.read_storage(stream, storage))
  end

  File['write' .. element.name] = function(self, source)
    local stream = stream_of(self)
    if rawequal(getmetatable(source), Storage) then
      return streams.write_storage(stream, source)
    end
    local number = tonumber(source) or raise('number, or %s expected', storage_name)
    streams.write_number(stream, code, number)
  end
end

for _, element in ipairs(handles.ELEMENTS) do
  if element.name ~= 'Half' then
    define_transfers(element)
  end
end

function File:readBool()
  return self:readInt() == 1
end

function File:writeBool(value)
  self:writeInt(value and 1 or 0)
end

local DELIMITERS = { ['*l'] = ('\n'):byte(), ['*a'] = -1 }

function File:readString(format)
  local delimiter = type(format) == 'string' and DELIMITERS[format:sub(1, 2)]
  if not delimiter then
    raise("readString: format must be '*a' or '*l', got %s", tostring(format))
  end
  return streams.read_until(stream_of(self), delimiter)
end

function File:writeString(text)
  if type(text) ~= 'string' then
    raise("bad argument #1 to 'writeString' (string expected, got %s)", class.type(text))
  end
  return streams.write_raw(stream_of(self), text, #text)
end

function File:position()
  return streams.position(stream_of(self)) + 1
end

function File:seek(position)
  local number = tonumber(position)
  if not (number and number >= 1) then
    raise('seek: position has to be greater than 0, got %s', tostring(position))
  end
  streams.seek(stream_of(self), number - 1)
  return self
end

function File:seekEnd()
  streams.seek_end(stream_of(self))
  return self
end

function File:synchronize()
  streams.flush(stream_of(self))
  return self
end

function File:close()
  streams.finish(self, true)
  return self
end

function File:referenced(referenced)
  state_of(self).referenced = referenced and true or false
  return self
end

function File:isReferenced()
  return state_of(self).referenced
end

function File.isWritableObject(_, object)
  return writer.tag_of(object)
end

File.readObject = reader.read_object
File.writeObject = writer.write_object

return File
