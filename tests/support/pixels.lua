-- Sample images for the image package's tests.
local check = require('check')

local pixels = {}

-- Torch7 keeps positions and weights in floats, even for doubles.
pixels.TOLERANCE = 2e-5

-- Values in (0, 1).
function pixels.sample(seed, ...)
  return check.sample(seed, ...):add(1):div(2)
end

-- The same picture as doubles, floats and bytes.
function pixels.typed(seed, ...)
  local picture = pixels.sample(seed, ...)
  return { picture, picture:float(), (picture * 255):byte() }
end

function pixels.recorded(value)
  check.recorded(value, pixels.TOLERANCE)
end

return pixels
