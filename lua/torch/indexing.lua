-- x[i], x[{...}], x[mask] and x[LongStorage], to read and to assign.
local ffi = require('ffi')
local accessors = require('torch.elements').of_storage
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local native = require('luatorch.ffi.native')
local support = require('luatorch.ffi.support')
local raise = require('luatorch.errors').raise

local cast, type, tonumber, getmetatable = ffi.cast, type, tonumber, getmetatable
local header_of, kinds, check_self = handles.tensor_header, handles.kinds, support.check_self
local select_into, narrow_into = native.bind('select'), native.bind('narrow')
local set, fill, copy = native.bind('set'), native.bind('fill'), native.bind('copy')
local squeeze_all, squeeze_one = native.bind('squeeze'), native.bind('squeeze_dim', 'squeeze')

local indexing = {}

-- An index from 1, or from the end if negative, as a position from 0.
local function position(index, size, d, complaint)
  local at = index < 0 and index + size or index - 1
  if not (at >= 0 and at < size) then
    raise('%s: %.14g in dimension %d of size %d', complaint, index, d, size)
  end
  return at
end

local function as_number(index)
  return type(index) == 'string' and tonumber(index) or index
end

local function size_of(x, d)
  return tonumber(header_of(x).size[d - 1])
end

-- Where the element that a list of indices names lies, or nil if it names a slice.
local function element_offset(x, indices)
  local header = header_of(x)
  local offset = header.storageOffset
  for d = 1, header.nDimension do
    local index = as_number(indices[d])
    if type(index) ~= 'number' then
      return nil
    end
    offset = offset + header.stride[d - 1] * position(index, size_of(x, d), d, 'index out of bound')
  end
  return offset
end

local function slice(x, ranges)
  local view = kinds[getmetatable(x)].new()
  set(view, x)
  -- From the last dimension, so that removing one does not renumber those still to come.
  for d = header_of(x).nDimension, 1, -1 do
    local range, size = as_number(ranges[d]), size_of(x, d)
    if type(range) == 'number' then
      select_into(view, view, d - 1, position(range, size, d, 'index out of bound'))
    elseif type(range) == 'table' and (range[1] or range[2]) ~= nil then
      local from, to = tonumber(range[1] or 1), tonumber(range[2] or range[1])
      if not (from and to) then
        raise('a range needs numbers, got %s and %s', class.type(range[1]), class.type(range[2]))
      end
      local first = math.floor(position(from, size, d, 'start index out of bound'))
      local last = math.floor(position(to, size, d, 'end index out of bound'))
      if last < first then
        raise('end index must be greater or equal to start index: %d to %d', first + 1, last + 1)
      end
      narrow_into(view, view, d - 1, first, last - first + 1)
    elseif range ~= nil and type(range) ~= 'table' then
      raise('an index is a number or a range {first, last}, got %s', class.type(range))
    end
  end
  return view
end

-- What a number, table or LongStorage names: a view, or nil and the element's place.
local function locate(x, key)
  local dims = header_of(x).nDimension
  if type(key) == 'number' then
    if dims == 0 then
      raise('cannot index an empty tensor')
    end
    local at = position(key, size_of(x, 1), 1, 'index out of range')
    if dims == 1 then
      return nil, header_of(x).storageOffset + header_of(x).stride[0] * at
    end
    local view = kinds[getmetatable(x)].new()
    select_into(view, x, 0, at)
    return view
  elseif type(key) ~= 'table' and #key ~= dims then
    raise('invalid size: %d indices for a %dD tensor', #key, dims)
  elseif type(key) == 'table' and key[dims + 1] ~= nil then
    raise('too many indices provided: %d for a %dD tensor', #key, dims)
  end
  local offset = dims > 0 and element_offset(x, key)
  if offset then
    return nil, offset
  end
  return slice(x, key)
end

-- A Cuda tensor takes masks of other types too, as in early cutorch.
local function is_mask(key, kind)
  if kind.device ~= 0 then
    return torch.isTensor(key)
  end
  return support.accepts['torch.ByteTensor'][getmetatable(key)]
end

local function assign(view, value)
  if torch.isTensor(value) then
    copy(view, value)
  else
    fill(
      view,
      tonumber(value) or raise('torch.*Tensor or number expected, got %s', class.type(value))
    )
  end
end

function indexing.install(metatable, kind)
  local read, write = accessors(kind.element)
  local handle_type, new = kind.handle_type, kind.new

  local function storage_at(x, offset)
    local storage = cast(handle_type, x)[0].storage
    if storage == nil or offset < 0 or offset >= storage.size then
      raise('the tensor reaches beyond its storage')
    end
    return storage
  end

  local function is_index(key)
    return type(key) == 'number'
      or type(key) == 'table'
      or class.typename(key) == 'torch.LongStorage'
  end

  local function get(x, key)
    key = as_number(key)
    if is_index(key) then
      check_self(x, metatable)
      local view, offset = locate(x, key)
      return view or read(storage_at(x, offset), offset), true
    elseif is_mask(key, kind) then
      return x:maskedSelect(key), true
    end
    return false
  end

  local function put(x, key, value)
    key = as_number(key)
    if is_index(key) then
      check_self(x, metatable)
      local view, offset = locate(x, key)
      if view then
        assign(view, value)
      else
        local number = tonumber(value)
          or torch.isTensor(value) and value:nElement() == 1 and value:clone():storage()[1]
        if not number then
          raise('number expected for one element, got %s', class.type(value))
        end
        write(storage_at(x, offset), offset, number)
      end
    elseif not is_mask(key, kind) then
      return false
    elseif torch.isTensor(value) then
      x:maskedCopy(key, value)
    else
      x:maskedFill(key, value)
    end
    return true
  end

  local index_in_general, newindex_in_general = class.fast_index(metatable), metatable.__newindex
  metatable.__index__, metatable.__newindex__ = get, put

  -- The common cases are spelled out, unless a script has replaced the handlers above.
  function metatable.__index(x, key)
    if metatable.__index__ == get then
      if type(key) == 'string' then
        local method = metatable[key]
        if method ~= nil then
          return method
        end
      elseif type(key) == 'number' and key >= 1 then
        check_self(x, metatable)
        local header = cast(handle_type, x)[0]
        if header.nDimension > 0 and key <= tonumber(header.size[0]) then
          if header.nDimension == 1 then
            local offset = header.storageOffset + header.stride[0] * (key - 1)
            return read(storage_at(x, offset), offset)
          end
          local view = new()
          select_into(view, x, 0, key - 1)
          return view
        end
      end
    end
    return index_in_general(x, key)
  end

  function metatable.__newindex(x, key, value)
    if
      type(key) == 'number'
      and type(value) == 'number'
      and key >= 1
      and metatable.__newindex__ == put
    then
      check_self(x, metatable)
      local header = cast(handle_type, x)[0]
      if header.nDimension == 1 and key <= tonumber(header.size[0]) then
        local offset = header.storageOffset + header.stride[0] * (key - 1)
        return write(storage_at(x, offset), offset, value)
      end
    end
    return newindex_in_general(x, key, value)
  end
end

function indexing.select(x, d, index)
  local view, is_vector = kinds[getmetatable(x)].new(), header_of(x).nDimension == 1
  -- Torch7 ignores the dimension for a vector, and scripts rely on it.
  select_into(view, x, is_vector and 0 or d - 1, index - 1)
  return is_vector and view[1] or view
end

function indexing.squeeze(out, x, d)
  local was_vector = header_of(x).nDimension == 1
  if d then
    squeeze_one(out, x, d - 1)
  else
    squeeze_all(out, x)
  end
  if (was_vector or not d) and header_of(out).nDimension == 1 and size_of(out, 1) == 1 then
    return out[1]
  end
  return out
end

return indexing
