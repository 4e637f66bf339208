-- What generated wrappers (luatorch/_lua/wrappers.py) are built from.
local ffi = require('ffi')
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local native = require('luatorch.ffi.native')
local preserved = require('luatorch.ffi.finalisers').preserved
local raise = require('luatorch.errors').raise

local type, select, getmetatable, rawequal = type, select, getmetatable, rawequal
local tensor_header, storage_header = handles.tensor_header, handles.storage_header

local MOST_DIMS = 64

local support = {
  attend = native.attend,
  retry = native.retry,
  kernel = native.kernel,
  results = native.results,
  read_double = require('luatorch.ffi.floats').read_double,
  classes = class.metatables,
  makers = {}, -- class name -> function that returns a new, empty object
  AnyTensor = {}, -- sets of metatables
  AnyStorage = {},
  accepts = {}, -- class name -> the set of classes that may stand for it
  either = {}, -- class name -> the set of that class and its twin on the other side of the bus
}

-- The name of a tensor or storage class, such as 'torch.LongStorage' or 'torch.CudaTensor'.
function support.class_name(owner, element, device)
  local name = element and element.name or ''
  return 'torch.' .. (device == 0 and name or 'Cuda' .. (name == 'Float' and '' or name)) .. owner
end

-- Defines a class of native objects, with `make_constructor(kind)` as its constructor.
function support.define(owner, element, make_constructor, device)
  local construct
  device = device or 0
  local name = support.class_name(owner, element, device)
  local metatable = class.newmetatable(name, nil, function(...)
    return construct(...)
  end)
  local kind = handles.define(metatable, owner, element, device)
  support.accepts[name] = kind.accepts
  construct = make_constructor(kind)
  metatable.new, metatable.__factory, support.makers[name] = construct, kind.new, kind.new
  if element then
    support['Any' .. owner][metatable] = true
  end
  return metatable, kind
end

-- Scripts can call a metamethod with any value, so one that reads a header checks its object first.
function support.check_self(object, metatable)
  if not rawequal(getmetatable(object), metatable) then
    raise('expected a %s, got %s', metatable.__typename, class.type(object))
  end
end

function support.dim(tensor)
  return tensor_header(tensor).nDimension
end

function support.default_generator()
  return torch._gen
end

-- Lists on their way to a kernel, by the kind of the parameter: a count, then the values.
local list = preserved(ffi.new('int64_t[?]', MOST_DIMS + 1))
local packed = { sizes = list, integers = list, shape = list }
support.packed = packed

-- The list that was last packed, as a table.
function support.unpacked()
  local values = {}
  for i = 1, tonumber(list[0]) do
    values[i] = tonumber(list[i])
  end
  return values
end

local function check_count(count)
  if count > MOST_DIMS then
    raise('a tensor has at most %d dimensions, got %d', MOST_DIMS, count)
  end
end

-- Packs a LongStorage into `into`, or the shared list. Returns nil for any other value.
local function pack_storage(storage, into)
  if getmetatable(storage) ~= support.classes['torch.LongStorage'] or storage == nil then
    return nil
  end
  local header = storage_header(storage)
  local count = tonumber(header.size)
  check_count(count)
  into = into or list
  into[0] = count
  ffi.copy(into + 1, header.data, 8 * count)
  return into
end
support.shape = pack_storage

-- On aarch64 the FFI would make NaN a size of 0, which empties a tensor.
local function whole(number)
  return number == number and number or -2 ^ 63
end

local function pack_many(...)
  local values, count = { ... }, select('#', ...)
  while values[count] == nil do
    count = count - 1
  end
  check_count(count)
  for i = 1, count do
    if type(values[i]) ~= 'number' then
      return nil
    end
    list[i] = whole(values[i])
  end
  list[0] = count
  return list
end

-- Packs numbers, or one LongStorage. Returns nil for anything else. Up to four take no loop.
local function pack_integers(a, b, c, d, e, ...)
  if type(a) ~= 'number' then
    return b == nil and pack_storage(a) or nil
  elseif e ~= nil then
    return pack_many(a, b, c, d, e, ...)
  elseif b == nil and c == nil and d == nil then
    list[0], list[1] = 1, whole(a)
  elseif type(b) ~= 'number' then
    return nil
  elseif c == nil and d == nil then
    list[0], list[1], list[2] = 2, whole(a), whole(b)
  elseif type(c) ~= 'number' then
    return nil
  elseif d == nil then
    list[0], list[1], list[2], list[3] = 3, whole(a), whole(b), whole(c)
  elseif type(d) ~= 'number' then
    return nil
  else
    list[0], list[1], list[2], list[3], list[4] = 4, whole(a), whole(b), whole(c), whole(d)
  end
  return list
end
support.integers = pack_integers

-- Lua's tensors have no sizes of 0: one ends the list. This is a kernel because a loop here would
-- keep LuaJIT from compiling the callers.
local end_at_zero = native.kernel('end_at_zero')

function support.sizes(...)
  return pack_integers(...) and end_at_zero(list) and list
end

-- A wrapper makes its results, which may collect, between packing tensors and reading
-- `packed.tensors`. Their list is kept until then, and afterwards only as long as the addresses are.
local NO_TENSORS = ffi.new('int64_t[1]')
local pending, list_behind = preserved({ NO_TENSORS }), setmetatable({}, { __mode = 'k' })

setmetatable(packed, {
  __index = function()
    local addresses = pending[1]
    pending[1] = NO_TENSORS
    return addresses
  end,
})

-- Packs a non-empty list of tensors whose classes are in the set `accepted`.
function support.tensors(tensors, accepted)
  local count = type(tensors) == 'table' and #tensors or 0
  if count == 0 then
    return nil
  end
  local addresses = ffi.new('int64_t[?]', count + 1, count)
  for i = 1, count do
    if not accepted[getmetatable(tensors[i])] or type(tensors[i]) ~= 'userdata' then
      return nil
    end
    addresses[i] = ffi.cast('intptr_t', tensor_header(tensors[i]))
  end
  pending[1], list_behind[addresses] = addresses, tensors
  return addresses
end

local function describe_arguments(arguments, count)
  local text = count == 0 and 'no arguments provided' or ''
  for i = 1, count do
    local name = class.typename(arguments[i]) or type(arguments[i])
    text = text .. (name == 'function' and '???' or name:gsub('^torch%.', '')) .. ' '
  end
  return text
end

-- No overload fits. Torch7 also takes numbers written as strings and, in a function, a tensor
-- type's name as the last argument; what is left is an error.
function support.mismatch(wrapper, function_name, expected, ...)
  local arguments, count = { ... }, select('#', ...)
  while count > 0 and arguments[count] == nil do
    count = count - 1
  end
  local named = function_name and support.classes[arguments[count]]
  if support.AnyTensor[named] and named.torch[function_name] then
    return named.torch[function_name](unpack(arguments, 1, count - 1))
  end
  for i = 1, count do
    if type(arguments[i]) == 'string' and tonumber(arguments[i]) then
      arguments[i] = tonumber(arguments[i])
      return wrapper(unpack(arguments, 1, count))
    end
  end
  raise(
    'invalid arguments: %s\nexpected arguments: %s',
    describe_arguments(arguments, count),
    expected
  )
end

-- A tail call to `mismatch` would drop the wrapper's frame, which tracebacks and hints look for.
function support.keep_frame(...)
  return ...
end

return support
