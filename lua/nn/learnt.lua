-- A layer's learnt tensors. Each is a field, such as `weight`, with its gradient in `gradWeight`.
local pack_shape = require('luatorch.ffi.support').shape
local support = require('nn.support')
local untouched_zeros = require('luatorch.ffi.native').bind('untouched_zeros')

local learnt = {}

-- Zeros for the gradient of `tensor`. They cost no memory in a network that is never trained.
function learnt.gradient_for(tensor)
  local zeros = tensor.new()
  untouched_zeros(zeros, pack_shape(tensor:size()))
  return zeros
end

-- Makes the field `name`, with the sizes that follow and no values yet, and its gradient of zeros.
function learnt.create(layer, name, ...)
  layer[name] = torch.Tensor(...)
  layer['grad' .. name:gsub('^.', string.upper)] = learnt.gradient_for(layer[name])
  return layer[name]
end

-- Draws the weight and then the bias uniformly, with the standard deviation `stdv`, or else within
-- 1 / sqrt(fanIn).
function learnt.draw(layer, stdv, fanIn)
  local bound = support.bound(stdv, fanIn)
  for _, tensor in ipairs(learnt.lists(layer) or {}) do
    tensor:uniform(-bound, bound)
  end
  return layer
end

-- The list of whichever of `weight` and `bias` the layer has, and that of their gradients.
function learnt.lists(layer)
  local weight, bias = layer.weight, layer.bias
  if weight and bias then
    return { weight, bias }, { layer.gradWeight, layer.gradBias }
  elseif weight or bias then
    return { weight or bias }, { layer[weight and 'gradWeight' or 'gradBias'] }
  end
end

-- The printed form of a layer that maps between these sizes.
function learnt.title(layer, sizes, ...)
  return torch.type(layer) .. sizes:format(...) .. (layer.bias and '' or ' without bias')
end

return learnt
