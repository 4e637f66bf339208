-- The userdata that stand for native tensors, storages and generators, and the FFI view of their
-- headers.
local ffi = require('ffi')
local native = require('luatorch.ffi.native')
local providers = require('luatorch.providers')
local raise = require('luatorch.errors').raise
local new_table = require('table.new')

local handles = {}

local function c_function(name)
  return assert(package.loadlib(require('luatorch.setup').library, name))
end
local stock, wrap = c_function('lt_lua_stock'), c_function('lt_lua_wrap')
local finalize = c_function('lt_lua_finalize')
local memory_in_use = native.bind('memory_in_use')

handles.TAGS = { Tensor = 0x6c745465, Storage = 0x6c745374, Generator = 0x6c744765 }

-- In the order of their codes.
handles.ELEMENTS = {
  { name = 'Byte', c_type = 'unsigned char' },
  { name = 'Char', c_type = 'signed char' },
  { name = 'Short', c_type = 'short' },
  { name = 'Int', c_type = 'int' },
  { name = 'Long', c_type = 'int64_t' },
  { name = 'Half', c_type = 'THHalf' },
  { name = 'Float', c_type = 'float' },
  { name = 'Double', c_type = 'double' },
}

local HEADERS = ('typedef struct NAMEStorage { %s } NAMEStorage; typedef struct NAMETensor { %s } NAMETensor;'):format(
  native.bind('storage_fields')(),
  native.bind('tensor_fields')()
)

local function declare_headers(name, c_type)
  ffi.cdef((HEADERS:gsub('STORAGE', 'NAMEStorage'):gsub('NAME', name):gsub('ELEMENT', c_type)))
end

ffi.cdef('typedef struct { unsigned short x; } THHalf; typedef struct THGenerator THGenerator;')
declare_headers('lt_', 'void')
for i, element in ipairs(handles.ELEMENTS) do
  element.code, element.bytes = i - 1, ffi.sizeof(element.c_type)
  declare_headers('TH' .. element.name, element.c_type)
end

local cast = ffi.cast
local tensor_handle, storage_handle = ffi.typeof('lt_Tensor **'), ffi.typeof('lt_Storage **')

-- A header is valid only while its userdata is reachable.
function handles.tensor_header(tensor)
  return cast(tensor_handle, tensor)[0]
end

function handles.storage_header(storage)
  return cast(storage_handle, storage)[0]
end

-- Returns `value`, having kept `owner` from the collector until `value` was computed.
function handles.keeping(owner, value)
  return owner and value
end

function handles.address_of(pointer)
  return tonumber(cast('intptr_t', pointer))
end

-- metatable -> { name, owner, element, device, tag, new, handle_type, accepts }, for the classes
-- made by `define`. `accepts` is the set of classes that its operands may have.
local kinds = {}
handles.kinds = kinds
local metatables = {}

local function class_key(tag, code, device)
  return tag * 16 + code + (device == 0 and 0 or 8)
end

local function maker(metatable, tag, code, device)
  local list, left, batch = nil, 0, 1
  local function refill()
    memory_in_use() -- like any kernel, this collects if the headers have piled up
    local fresh = new_table(batch, 0)
    stock(metatable, fresh, batch, tag, code, device)
    if not fresh[batch] then
      raise('not enough memory')
    end
    list, left, batch = fresh, batch, math.min(2 * batch, 256)
  end
  -- A state that closes finalises the stock too, the newest handle first.
  table.insert(require('luatorch.ffi.finalisers').preparations, function()
    if left > 0 and list[left] and handles.storage_header(list[left]).tag == 0 then
      left = 0
    end
  end)
  -- A finaliser may call this between any two of its steps. Then a slot may be spent, but no handle
  -- is given out twice.
  local function make()
    local from, slot = list, left
    left = slot - 1
    local handle = slot > 0 and from[slot]
    if not handle then
      refill()
      return make()
    end
    from[slot] = false
    return handle
  end
  return make
end

-- Makes `metatable` that of the native objects of one kind, and returns the kind's record. New
-- objects get the `device` of luatorch.h, which is 0 for the host.
function handles.define(metatable, owner, element, device)
  local tag, code = handles.TAGS[owner], element and element.code or 0
  rawset(metatable, '__gc', finalize)
  metatables[class_key(tag, code, device)] = metatable
  kinds[metatable] = {
    name = metatable.__typename,
    owner = owner,
    element = element,
    device = device,
    accepts = { [metatable] = true },
    tag = tag,
    new = maker(metatable, tag, code, device),
    handle_type = ffi.typeof('TH' .. (element and element.name or '') .. owner .. ' **'),
  }
  return kinds[metatable]
end

-- The tag and address of a native object's userdata; false for any other value.
function handles.identify(value)
  local kind = type(value) == 'userdata' and kinds[getmetatable(value)]
  if not kind then
    return false, false
  end
  return kind.tag, handles.address_of(handles.storage_header(value))
end

-- An object that is seen twice is the same userdata, so scripts can use it as a table key.
local by_address = setmetatable({}, { __mode = 'v' })

function handles.remember(value)
  by_address[select(2, handles.identify(value))] = value
  return value
end

-- A state with no Cuda classes takes what `--cuda=cpu` made as the host object that it is.
local function class_of(header)
  local tag, code, device = header.tag, header.type, header.device
  local storage = tag == handles.TAGS.Tensor and cast('lt_Tensor *', header).storage or nil
  device = storage ~= nil and storage.device > 0 and storage.device or device
  if device > 0 and not metatables[class_key(tag, code, device)] then
    providers.load('torch.Cuda')
  end
  return metatables[class_key(tag, code, device)] or metatables[class_key(tag, code, 0)]
end

-- The userdata for the object at `address`.
function handles.adopt(address)
  local value = by_address[address]
  if not value then
    local header = cast('lt_Storage *', address)
    local metatable = header ~= nil and class_of(header)
    value = metatable and wrap(metatable, address)
    if not value then
      raise('there is no tensor, storage or generator at address %.0f', address)
    end
    by_address[address] = value
    memory_in_use() -- collects, if what came in from outside has piled up
  end
  return value
end

return handles
