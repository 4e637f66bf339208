-- The arguments of tensor constructors and of `set`.
local ffi = require('ffi')
local accessors = require('torch.elements').accessors
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local native = require('luatorch.ffi.native')
local support = require('luatorch.ffi.support')
local raise = require('luatorch.errors').raise

local type, getmetatable = type, getmetatable
local set, set_storage = native.bind('set'), native.bind('set_storage', 'set')
local allocate, assign = native.bind('resize', 'Tensor'), native.bind('assign', 'Tensor')
local resize_strided = native.bind('resize_strided', 'resize')
local whole_storage = native.bind('storage_as_tensor', 'set')

local construct = {}

local stride_list = require('luatorch.ffi.finalisers').preserved(ffi.new('int64_t[65]'))

local function is_long_storage(value)
  return rawequal(getmetatable(value), class.metatables['torch.LongStorage'])
end

-- Packs two LongStorages, of which the second may be nil.
local function pack_layout(sizes, strides)
  if strides == nil then
    return support.sizes(sizes), nil
  elseif not is_long_storage(strides) then
    raise('expected the strides as a torch.LongStorage, got %s', class.type(strides))
  elseif #sizes ~= #strides then
    raise('provided stride and size are inconsistent: %d sizes, %d strides', #sizes, #strides)
  end
  local packed = support.sizes(sizes)
  support.shape(strides, stride_list)[0] = packed[0]
  return packed, stride_list
end

function construct.resize(x, sizes, strides)
  resize_strided(x, pack_layout(sizes, strides))
  return x
end

-- size1, stride1, size2, stride2, ... as two LongStorages. The last stride may be missing.
local function interleaved_layout(...)
  local values, sizes, strides = { ... }, {}, {}
  for i = 1, table.maxn(values), 2 do
    sizes[#sizes + 1], strides[#strides + 1] = values[i], values[i + 1] or -1
  end
  return torch.LongStorage(sizes), torch.LongStorage(strides)
end

local function view_storage(x, storage, offset, sizes, ...)
  if offset == nil then
    return whole_storage(x, storage)
  elseif not tonumber(offset) then
    raise('set: expected a storage offset, got %s', class.type(offset))
  elseif is_long_storage(sizes) then
    return set_storage(x, storage, offset - 1, pack_layout(sizes, (...)))
  end
  return set_storage(x, storage, offset - 1, pack_layout(interleaved_layout(sizes, ...)))
end

local function is_storage_of(value, x)
  local kind = handles.kinds[getmetatable(x)]
  local name = support.class_name('Storage', kind.element, kind.device)
  return support.accepts[name][getmetatable(value)]
end

-- As in Torch7, a size may be written as a string.
local function as_numbers(value, ...)
  if select('#', ...) == 0 then
    return tonumber(value) or value
  end
  return tonumber(value) or value, as_numbers(...)
end

function construct.set(x, first, ...)
  if first == nil then
    set_storage(x, nil, 0, nil, nil)
  elseif handles.kinds[getmetatable(x)].accepts[getmetatable(first)] then
    set(x, first)
  elseif is_storage_of(first, x) then
    view_storage(x, first, ...)
  elseif is_long_storage(first) then
    set_storage(x, nil, 0, pack_layout(first, (...)))
  elseif tonumber(first) and support.sizes(as_numbers(first, ...)) then
    set_storage(x, nil, 0, support.packed.sizes, nil)
  else
    local name = class.typename(x)
    local got = { class.type(first) }
    for i = 1, table.maxn({ ... }) do
      got[i + 1] = class.type((select(i, ...)))
    end
    raise(
      'expecting number or %s or %s, got %s',
      name,
      name:gsub('Tensor', 'Storage'),
      table.concat(got, ', ')
    )
  end
  return x
end

local function nested_sizes(values)
  local sizes = {}
  while type(values) == 'table' and #values > 0 and #sizes <= 64 do
    sizes[#sizes + 1], values = #values, values[1]
  end
  return sizes
end

-- Writes the numbers below `values` from position `at`, and returns the next position.
local function write_nested(write, data, at, values, sizes, depth)
  if type(values) ~= 'table' then
    raise(
      'invalid tensor definition: expected a table at depth %d, got %s',
      depth,
      class.type(values)
    )
  elseif #values ~= sizes[depth] then
    raise(
      'invalid tensor sizes: expected %d entries at depth %d, got %d',
      sizes[depth],
      depth,
      #values
    )
  end
  if sizes[depth + 1] then
    for i = 1, sizes[depth] do
      at = write_nested(write, data, at, values[i], sizes, depth + 1)
    end
    return at
  end
  for i = 1, sizes[depth] do
    local number = tonumber(values[i])
    if not number then
      raise('invalid element (not a number): got %s', class.type(values[i]))
    end
    write(data, at + i - 1, number)
  end
  return at + sizes[depth]
end

function construct.constructor(kind)
  local new = kind.new
  local _, write = accessors(kind.element)
  return function(first, ...)
    local x = new()
    if type(first) == 'number' and support.sizes(first, ...) then
      allocate(x, support.packed.sizes)
    elseif type(first) == 'table' and kind.device > 0 then
      assign(x, torch[kind.element.name .. 'Tensor'](first))
    elseif type(first) == 'table' then
      local sizes = nested_sizes(first)
      if sizes[1] then
        allocate(x, support.sizes(unpack(sizes)))
        write_nested(write, x:data(), 0, first, sizes, 1)
      end
    elseif first ~= nil then
      construct.set(x, first, ...)
    end
    return x
  end
end

return construct
