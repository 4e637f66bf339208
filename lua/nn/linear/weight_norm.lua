-- Weight normalisation (Salimans and Kingma, 2016): row i of a weight is g[i] * v[i] / |v[i]|.
local weight_norm = {}

-- The weight, as a new matrix unless `result` is given. `norms` is the column of the |v[i]|.
function weight_norm.compose(result, module, norms)
  local v = module.v
  return (result or v.new()):cmul(v, torch.cdiv(module.g, norms):view(-1, 1):expandAs(v))
end

-- Adds to gradV and gradG what the gradient of the weight means for them.
function weight_norm.accumulate(module, gradWeight, norms)
  local v = module.v
  local gradG = torch.cmul(v, gradWeight):sum(2):cdiv(norms)
  local gain = torch.cdiv(module.g, norms):view(-1, 1)
  module.gradG:add(gradG)
  module.gradV:addcmul(gradWeight, gain:expandAs(v))
  module.gradV:addcmul(-1, v, gradG:cmul(gain):cdiv(norms):expandAs(v))
end

function weight_norm.parameters(module)
  local parameters, gradients = { module.v, module.g }, { module.gradV, module.gradG }
  if module.bias then
    parameters[3], gradients[3] = module.bias, module.gradBias
  end
  return parameters, gradients
end

return weight_norm
