-- The `read` and `write` methods of tensors and storages.
local ffi = require('ffi')
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local native = require('luatorch.ffi.native')
local streams = require('torch.file.stream')
local raise = require('luatorch.errors').raise

local state_of, INT, LONG = streams.state_of, streams.INT, streams.LONG
local read_number, write_number = streams.read_number, streams.write_number
local resize = native.bind('storage_resize', 'read')
local set_stored_view = native.bind('set_stored_view', 'read')
local has_elements = native.bind('has_elements', 'write')

local MOST_DIMS = 64

local function write_storage(storage, file)
  local stream = state_of(file).stream
  write_number(stream, LONG, tonumber(handles.storage_header(storage).size))
  streams.write_storage(stream, storage)
end

local function read_storage(storage, file)
  local state = state_of(file)
  local stream, count = state.stream, read_number(state.stream, LONG)
  if count < 0 or count >= 2 ^ 53 then
    raise('a storage cannot have %.0f elements', count)
  end
  state.shortfall = streams.shortfall(stream, handles.storage_header(storage).type, count)
  if state.shortfall > 0 then
    stream.failed = true
    raise('read error: a storage of %.0f elements is longer than the rest of the file', count)
  end
  resize(storage, count)
  streams.read_storage(stream, storage)
end

local function write_tensor(tensor, file)
  local stream, header = state_of(file).stream, handles.tensor_header(tensor)
  local dim = has_elements(tensor) and header.nDimension or 0
  write_number(stream, INT, dim)
  streams.write_elements(stream, LONG, header.size, dim)
  streams.write_elements(stream, LONG, header.stride, dim)
  write_number(stream, LONG, tonumber(header.storageOffset) + 1)
  file:writeObject(tensor:storage())
end

local list_type = ffi.typeof('int64_t[?]')

-- A list as kernels take it: the count, then the values.
local function read_list(stream, count)
  local list = list_type(count + 1)
  list[0] = count
  streams.read_elements(stream, LONG, list + 1, count)
  return list
end

local function read_tensor(tensor, file)
  local stream = state_of(file).stream
  local dim = read_number(stream, INT)
  if dim < 0 or dim > MOST_DIMS then
    raise('a tensor cannot have %d dimensions: the limit is %d', dim, MOST_DIMS)
  end
  local sizes = read_list(stream, dim)
  local strides = read_list(stream, dim)
  local offset = read_number(stream, LONG)
  local storage = file:readObject()
  if storage ~= nil and not torch.isStorage(storage) then
    raise('the storage of a %s is a %s', class.type(tensor), class.type(storage))
  end
  set_stored_view(tensor, storage, offset - 1, sizes, strides)
end

local METHODS = {
  Storage = { read = read_storage, write = write_storage },
  Tensor = { read = read_tensor, write = write_tensor },
}

-- The methods are public, so they check what they are called on before they read its header.
local function install(metatable)
  for name, method in pairs(METHODS[handles.kinds[metatable].owner]) do
    metatable[name] = function(object, file)
      if type(object) ~= 'userdata' or not rawequal(getmetatable(object), metatable) then
        raise('%s: expected a %s, got %s', name, metatable.__typename, class.type(object))
      end
      return method(object, file)
    end
  end
end

for _, element in ipairs(handles.ELEMENTS) do
  local prefix = 'torch.' .. element.name
  install(class.metatables[prefix .. 'Storage'])
  install(class.metatables[prefix .. 'Tensor'])
end

return { install = install }
