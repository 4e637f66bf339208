-- Reads floating-point numbers through FFI pointers. LuaJIT keeps its other values in the bit
-- patterns of negative NaNs, and negation or arithmetic can turn any NaN with a payload into one of
-- those. So such a NaN is never loaded: it would forge a nil or an object.
local ffi = require('ffi')

local cast, band, words = ffi.cast, require('bit').band, ffi.typeof('int32_t *')
local MAGNITUDE = 0x7fffffff

local floats = {}

-- A payload in the low word alone is harmless: LuaJIT's tags lie in the high one.
function floats.read_double(data, at)
  if band(cast(words, data + at)[1], MAGNITUDE) > 0x7ff00000 then
    return 0 / 0
  end
  return data[at]
end

function floats.read_float(data, at)
  if band(cast(words, data)[at], MAGNITUDE) > 0x7f800000 then
    return 0 / 0
  end
  return data[at]
end

return floats
