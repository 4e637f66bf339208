-- The table of layer kernels, `input.THNN`, on each floating tensor class. It holds every kernel
-- that native/ declares with LT_THNN.
local native = require('luatorch.ffi.native')

local THNN = { kernels = {} }

function THNN.optionalTensor(tensor)
  return tensor and tensor:cdata() or nil
end

local exists = {}
for _, name in ipairs(native.names('THNN.')) do
  exists[name] = true
end

local function bind_on_first_use(kernels, name)
  if exists[name] then
    kernels[name] = native.bind('THNN.' .. name, name)
    return kernels[name]
  end
end

for _, class in ipairs({ 'torch.FloatTensor', 'torch.DoubleTensor' }) do
  THNN.kernels[class] = setmetatable({}, { __index = bind_on_first_use })
  torch.getmetatable(class).THNN = THNN.kernels[class]
end

return THNN
