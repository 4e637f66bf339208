-- torch.save and torch.load, and their twins for strings and storages.
local class = require('luatorch.class')
local errors = require('luatorch.errors')
local kinds = require('torch.file.kinds')
local loading = require('torch.t7.loading')
local saving = require('torch.t7.saving')
local streams = require('torch.file.stream')
require('torch.file')
require('torch.t7.tensors')

local PYTHONS =
  { ['pytorch-zip'] = true, ['pytorch-pickles'] = true, ['pytorch-tar'] = true, safetensors = true }

local function is_binary(format)
  if format ~= nil and format ~= 'binary' and format ~= 'ascii' then
    errors.raise('"binary" or "ascii" (or nil) expected for mode')
  end
  return format ~= 'ascii'
end

-- torch.save(name, object [, format [, referenced]])
-- Writes an object to a .t7 file. `format` is 'binary', the default, or 'ascii'. With `referenced`
-- false, an object that occurs twice is written twice.
function torch.save(name, object, format, referenced)
  local binary = is_binary(format)
  if referenced ~= nil and type(referenced) ~= 'boolean' then
    errors.raise('true or false (or nil) expected for referenced')
  end
  saving.to_disk(name, binary, referenced ~= false, object)
end

-- torch.load(name [, format [, referenced]])
-- torch.load(name, {format = ..., referenced = ..., bytecode = ...})
-- Reads the object in a .t7 file. `format` and `referenced` are as in torch.save; the formats 'b32'
-- and 'b64' also give the size of a long. A function in the file can compute, but not reach files or
-- processes; with `bytecode` true it has no limits, and with false it does not run. It also reads
-- the tensors of PyTorch's and safetensors' files.
function torch.load(name, format, referenced)
  local options = loading.options(format, referenced)
  local file = streams.open_disk(name, 'r')
  -- A pipe can be read only once.
  if streams.size(streams.state_of(file).stream) >= 0 and PYTHONS[kinds.of_file(name)] then
    file:close()
    return (require('luatorch.bridge.host').import('checkpoints').load(tostring(name)))
  end
  return (loading.read(file, options))
end

torch.saveobj, torch.loadobj = torch.save, torch.load -- their older names

-- What torch.save would write, as a CharStorage.
function torch.serializeToStorage(object, format)
  local storage = torch.CharStorage()
  saving.write_whole(streams.open_memory(storage, 'w', false), is_binary(format), object)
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
