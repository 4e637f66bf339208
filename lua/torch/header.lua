-- The methods that only read a tensor's header (luatorch/_ops/layout.py declares them).
local ffi = require('ffi')
local handles = require('luatorch.ffi.handles')
local registry = require('luatorch.bridge.registry')
local raise = require('luatorch.errors').raise
local first_element = require('luatorch.ffi.native').bind('first_element', 'data')

local header_of, kinds = handles.tensor_header, handles.kinds
local cast, tonumber, getmetatable = ffi.cast, tonumber, getmetatable

local header = {}

function header.dim(x)
  return header_of(x).nDimension
end

local function with_dimension(name, x, d)
  local h = header_of(x)
  if not (d >= 1 and d <= h.nDimension) then
    raise('%s: dimension %.14g out of range of %dD tensor', name, d, h.nDimension)
  end
  return h
end

function header.size(x, d)
  return tonumber(with_dimension('size', x, d).size[d - 1])
end

function header.stride(x, d)
  return tonumber(with_dimension('stride', x, d).stride[d - 1])
end

function header.storageOffset(x)
  return tonumber(header_of(x).storageOffset) + 1
end

function header.storage(x)
  local storage = header_of(x).storage
  return storage ~= nil and handles.adopt(handles.address_of(storage)) or nil
end

function header.element_size(object)
  return kinds[getmetatable(object)].element.bytes
end

-- elementSize also works on a class, with no object: torch.FloatStorage.elementSize().
function header.extend_element_size()
  for metatable, kind in pairs(kinds) do
    local declared = rawget(metatable, 'elementSize')
    if declared and not registry.extended[declared] then
      function metatable.elementSize()
        return kind.element.bytes
      end
      registry.extended[metatable.elementSize] = declared
    end
  end
end

local function typed_header(object)
  return cast(kinds[getmetatable(object)].handle_type, object)[0]
end

-- The collector does not follow pointers. Without this, `kernel(x:contiguous():cdata(), f())` would
-- hand over a freed header whenever `f` collects.
local owners = setmetatable({}, { __mode = 'k' })

function header.cdata(object)
  local pointer = typed_header(object)
  owners[pointer] = object
  return pointer
end

function header.data(x)
  if first_element(x) == nil then
    return nil
  end
  local h = typed_header(x)
  return h.storage.data + h.storageOffset
end

return header
