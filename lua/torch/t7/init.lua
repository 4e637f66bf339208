-- torch.save and torch.load, and their twins for strings and storages.
local class = require('luatorch.class')
local errors = require('luatorch.errors')
local loading = require('torch.t7.loading')
local streams = require('torch.file.stream')
require('torch.file')
require('torch.t7.tensors')

local function is_binary(format)
  if format ~= nil and format ~= 'binary' and format ~= 'ascii' then
    errors.raise('"binary" or "ascii" (or nil) expected for mode')
  end
  return format ~= 'ascii'
end

local function write_whole(file, object, binary)
  streams.state_of(file).stream.binary = binary
  file:writeObject(object)
  file:close()
end

-- torch.save(name, object [, format [, referenced]])
-- Writes an object to a .t7 file. `format` is 'binary', the default, or 'ascii'. With `referenced`
-- false, an object that occurs twice is written twice.
function torch.save(name, object, format, referenced)
  local binary = is_binary(format)
  if referenced ~= nil and type(referenced) ~= 'boolean' then
    errors.raise('true or false (or nil) expected for referenced')
  end
  local file = streams.open_replacement(name, 'w'):referenced(referenced ~= false)
  local ok, problem = pcall(write_whole, file, object, binary)
  if not ok then
    streams.finish(file, false)
    if file:hasError() then
      errors.raise(
        'cannot save <%s>: %s',
        name,
        tostring(problem):match('write error.*') or problem
      )
    end
    error(problem, 0)
  end
end

-- torch.load(name [, format [, referenced]])
-- torch.load(name, {format = ..., referenced = ..., bytecode = ...})
-- Reads the object in a .t7 file. `format` and `referenced` are as in torch.save; the formats 'b32'
-- and 'b64' also give the size of a long.
function torch.load(name, format, referenced)
  local options = loading.options(format, referenced)
  return (loading.read(streams.open_disk(name, 'r'), options))
end

torch.saveobj, torch.loadobj = torch.save, torch.load -- their older names

-- What torch.save would write, as a CharStorage.
function torch.serializeToStorage(object, format)
  local storage = torch.CharStorage()
  write_whole(streams.open_memory(storage, 'w', false), object, is_binary(format))
  return storage
end

-- What torch.save would write, as a string.
function torch.serialize(object, format)
  return torch.serializeToStorage(object, format):string()
end

-- The object in a storage from torch.serializeToStorage, or in a CharTensor of those bytes.
function torch.deserializeFromStorage(storage, format)
  if class.type(storage) == 'torch.CharTensor' then
    storage = storage:clone():storage() or torch.CharStorage()
  end
  local kind = class.type(storage)
  if kind ~= 'torch.CharStorage' and kind ~= 'torch.ByteStorage' then
    errors.raise('deserializeFromStorage: expected a torch.CharStorage, got %s', kind)
  end
  local options = loading.options(format)
  return (loading.read(streams.open_memory(storage, 'r', false), options))
end

-- The object in a string from torch.serialize.
function torch.deserialize(text, format)
  if type(text) ~= 'string' then
    errors.raise('deserialize: expected a string, got %s', class.type(text))
  end
  local options = loading.options(format)
  return (loading.read(streams.open_text(text), options))
end
