-- Reads and writes one element through a typed FFI pointer.
local ffi = require('ffi')
local floats = require('luatorch.ffi.floats')
local native = require('luatorch.ffi.native')

local fill, tonumber, type = ffi.fill, tonumber, type
local half_to_number = native.bind('half_to_number')
local number_to_half, half =
  native.kernel('number_to_half'), require('luatorch.ffi.finalisers').preserved(ffi.new('int[1]'))

local INT_MIN = -2 ^ 31

local function read_integer(data, at)
  return tonumber(data[at])
end

local function read_half(data, at)
  return half_to_number(data[at].x)
end

local function write_plain(data, at, value)
  data[at] = value
end

-- The FFI wraps a number that no int can hold. Torch7 and the kernels make it the smallest int.
local function write_narrow(data, at, value)
  local fits = type(value) ~= 'number' or value > INT_MIN - 1 and value < -INT_MIN
  data[at] = fits and value or INT_MIN
end

-- The kernel cannot fail. Its status is ignored, as a collection here could free `data`.
local function write_half(data, at, value)
  number_to_half(value, half)
  data[at].x = half[0]
end

local READERS = { Half = read_half, Float = floats.read_float, Double = floats.read_double }
local WRITERS = { Half = write_half, Long = write_plain, Float = write_plain, Double = write_plain }

-- Compiled code assumes that no other thread changes memory, and that pointers to different types
-- never meet, so it reuses what it has loaded. It carries no load or store across an ffi.fill.
local fence = ffi.new('char[1]')

local elements = {}

-- Returns read(data, at) and write(data, at, value) for a loop that visits each element once.
function elements.unfenced(element)
  return READERS[element.name] or read_integer, WRITERS[element.name] or write_narrow
end

-- The same for any other use.
function elements.accessors(element)
  local read, write = elements.unfenced(element)
  return function(data, at)
    fill(fence, 1)
    return read(data, at)
  end, function(data, at, value)
    write(data, at, value)
    fill(fence, 1)
  end
end

local sealed_count = ffi.cast('int *', native.bind('sealed_count_address')())
local is_sealed = native.bind('storage_is_sealed')
local require_unsealed = native.bind('storage_require_unsealed', 'write')

-- Raises an error if the storage is one that native/core/sealing.h describes.
function elements.check_writable(storage)
  if sealed_count[0] ~= 0 then
    require_unsealed(storage)
  end
end

-- `write`, or a function that refuses to, for the elements of this storage.
function elements.writer_for(storage, write)
  return sealed_count[0] ~= 0
      and is_sealed(storage)
      and function()
        require_unsealed(storage)
      end
    or write
end

local device_element = native.bind('device_element', 'reading from a GPU')
local set_device_element = native.bind('set_device_element', 'writing to a GPU')

-- Returns read(header, at) and write(header, at, value), for the header of a storage on any device.
function elements.of_storage(element)
  local read, write = elements.accessors(element)
  return function(storage, at)
    if storage.device > 0 then
      return device_element(storage, at)
    end
    return read(storage.data, at)
  end, function(storage, at, value)
    if storage.device > 0 then
      return set_device_element(storage, at, value)
    end
    elements.check_writable(storage)
    return write(storage.data, at, value)
  end
end

return elements
