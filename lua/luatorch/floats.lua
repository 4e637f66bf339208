-- Reads floating-point numbers through FFI pointers. LuaJIT keeps its other values in the bit
-- patterns of negative NaNs, so loading such a NaN as it is would forge a nil or an object.
local ffi = require('ffi')

local cast, bxor, words = ffi.cast, require('bit').bxor, ffi.typeof('int32_t *')
local SIGN = -0x80000000

local floats = {}

function floats.read_double(data, at)
  if bxor(cast(words, data + at)[1], SIGN) >= 0x7ff80000 then
    return 0 / 0
  end
  return data[at]
end

function floats.read_float(data, at)
  if bxor(cast(words, data)[at], SIGN) > 0x7f800000 then
    return 0 / 0
  end
  return data[at]
end

return floats
