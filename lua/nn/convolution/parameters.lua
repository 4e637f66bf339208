-- The weight and bias of a convolution or subsampling layer.
local parameters = {}

-- Makes them, with these lists of sizes, and their gradients; then calls `reset`.
function parameters.create(module, weight_sizes, bias_sizes)
  for _, size in ipairs(weight_sizes) do
    if size < 1 then
      local sizes = table.concat(weight_sizes, 'x')
      error(
        ('%s: the sizes of its weight must be positive, got %s'):format(torch.type(module), sizes)
      )
    end
  end
  module.weight = torch.Tensor(torch.LongStorage(weight_sizes))
  module.bias = torch.Tensor(torch.LongStorage(bias_sizes))
  module.gradWeight = torch.zeros(module.weight:size())
  module.gradBias = torch.zeros(module.bias:size())
  module:reset()
end

-- Draws them uniformly, with the standard deviation `stdv`, or else within 1 / sqrt(fan_in).
function parameters.reset(module, stdv, fan_in)
  local bound = stdv and stdv * math.sqrt(3) or 1 / math.sqrt(fan_in)
  module.weight:uniform(-bound, bound)
  if module.bias then
    module.bias:uniform(-bound, bound)
  end
end

return parameters
