-- The weight and bias of a convolution or subsampling layer.
local learnt = require('nn.learnt')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local parameters = {}

-- Makes them, with these lists of sizes, and their gradients; then calls `reset`.
function parameters.create(module, weight_sizes, bias_sizes)
  for _, size in ipairs(weight_sizes) do
    if tonumber(size) < 1 then
      local sizes = table.concat(weight_sizes, 'x')
      raise('%s: the sizes of its weight must be positive, got %s', torch.type(module), sizes)
    end
  end
  module.weight = torch.Tensor(torch.LongStorage(weight_sizes))
  module.bias = torch.Tensor(torch.LongStorage(bias_sizes))
  module.gradWeight = learnt.gradient_for(module.weight)
  module.gradBias = learnt.gradient_for(module.bias)
  module:reset()
end

-- Draws them uniformly, with the standard deviation `stdv`, or else within 1 / sqrt(fan_in).
function parameters.reset(module, stdv, fan_in)
  local bound = support.bound(stdv, fan_in)
  module.weight:uniform(-bound, bound)
  if module.bias then
    module.bias:uniform(-bound, bound)
  end
end

return parameters
