-- The storage classes: their constructors, their indexing, and the methods that
-- luatorch/_ops/storage.py declares.
local ffi = require('ffi')
local accessors = require('torch.elements').of_storage
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local native = require('luatorch.ffi.native')
local support = require('luatorch.ffi.support')
local raise = require('luatorch.errors').raise

local cast, type, tonumber, check_self = ffi.cast, type, tonumber, support.check_self
local resize = native.bind('storage_resize', 'Storage')
local view = native.bind('storage_view', 'Storage')
local at_address = native.bind('storage_at_address', 'Storage')
local map_file = native.bind('storage_map', 'Storage')
local as_tensor = native.bind('storage_as_tensor')
local copy, fill = native.bind('copy'), native.bind('fill')

local storage = {}

function storage.size(s)
  return tonumber(handles.storage_header(s).size)
end

local function is_on_gpu(s)
  return handles.storage_header(s).device > 0
end

function storage.data(s)
  if is_on_gpu(s) and storage.size(s) > 0 then
    raise('data: the elements are on a GPU, where Lua cannot point: copy them to the host first')
  end
  return cast(handles.kinds[getmetatable(s)].handle_type, s)[0].data
end

local function vector(s)
  local kind = handles.kinds[getmetatable(s)]
  local tensor = support.makers[support.class_name('Tensor', kind.element, kind.device)]()
  as_tensor(tensor, s)
  return tensor
end

function storage.fill(s, value)
  fill(vector(s), value)
  return s
end

function storage.copy(s, source)
  if storage.size(s) ~= storage.size(source) then
    raise(
      'copy: size mismatch: %d elements into a storage of %d',
      storage.size(source),
      storage.size(s)
    )
  end
  copy(vector(s), vector(source))
  return s
end

local function host_class(s)
  return torch[handles.kinds[getmetatable(s)].element.name .. 'Storage']
end

-- `s`, or a copy of it if it is on a GPU.
local function on_host(s)
  return is_on_gpu(s) and storage.copy(host_class(s)(storage.size(s)), s) or s
end

function storage.totable(s)
  local values = {}
  s = on_host(s)
  for i = 1, storage.size(s) do
    values[i] = s[i]
  end
  return values
end

function storage.string(s, text)
  if text then
    resize(s, #text)
    if is_on_gpu(s) then
      return storage.copy(s, storage.string(host_class(s)(), text))
    end
    require('torch.elements').check_writable(s)
    ffi.copy(storage.data(s), text, #text)
    return s
  elseif storage.size(s) > 0x7fffff00 then
    raise(
      'string: a Lua string holds less than 2 GiB, and the storage has %.0f bytes',
      storage.size(s)
    )
  end
  s = on_host(s)
  return handles.keeping(s, ffi.string(storage.data(s), storage.size(s)))
end

local function size_argument(value, default)
  return value == nil and default
    or tonumber(value)
    or raise('Storage: number expected, got %s', class.type(value))
end

local function constructor(kind)
  return function(first, second, third, fourth)
    local s = kind.new()
    if type(first) == 'number' and second == nil then
      resize(s, first)
    elseif type(first) == 'number' and (type(second) == 'number' or type(second) == 'cdata') then
      at_address(s, first, cast('void *', second))
    elseif type(first) == 'string' then
      map_file(
        s,
        first,
        second and true or false,
        size_argument(third, 0),
        fourth and true or false
      )
    elseif type(first) == 'table' and kind.device > 0 then
      resize(s, #first)
      storage.copy(s, host_class(s)(first))
    elseif type(first) == 'table' then
      resize(s, #first)
      for i = 1, #first do
        s[i] = tonumber(first[i]) or raise('element at index %d is not a number', i)
      end
    elseif kind.accepts[getmetatable(first)] then
      local offset = size_argument(second, 1) - 1
      view(s, first, offset, size_argument(third, storage.size(first) - offset))
    elseif first ~= nil then
      raise(
        '%s: expected a size, a table, a file name or a %s, got %s',
        kind.name,
        kind.name,
        class.type(first)
      )
    end
    return handles.remember(s)
  end
end

-- torch.Storage([size])
-- torch.Storage(table)
-- torch.Storage(storage [, offset [, size]])
-- torch.Storage(filename [, shared [, size]])
-- The flat memory that tensors view: new, copied from a table, part of another storage, or a mapped
-- file. Each tensor type has its own, such as torch.FloatStorage.
local function define(element, device)
  local metatable, kind = support.define('Storage', element, constructor, device)
  local read, write = accessors(element)
  local handle_type = kind.handle_type

  local function header_at(s, index)
    check_self(s, metatable)
    local header = cast(handle_type, s)[0]
    if not (index >= 1 and index < tonumber(header.size) + 1) then
      raise('index %.14g out of bounds for a storage of size %d', index, storage.size(s))
    end
    return header
  end

  function metatable.__index__(s, key)
    key = type(key) == 'string' and metatable[key] == nil and tonumber(key) or key
    if type(key) == 'number' then
      return read(header_at(s, key), key - 1), true
    end
    return false
  end

  function metatable.__newindex__(s, key, value)
    key = type(key) == 'string' and tonumber(key) or key
    if type(key) ~= 'number' then
      return false
    end
    local number = tonumber(value) or raise('number expected, got %s', class.type(value))
    write(header_at(s, key), key - 1, number)
    return true
  end

  function metatable.__tostring__(s)
    return require('torch.display').storage(s)
  end

  function metatable.__len__(s)
    check_self(s, metatable)
    return storage.size(s)
  end

  metatable.__index = class.fast_index(metatable)
  return metatable
end
storage.define = define

for _, element in ipairs(handles.ELEMENTS) do
  define(element)
end

return storage
