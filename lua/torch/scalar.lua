-- Elementwise functions called on plain numbers, as in torch.sigmoid(0.5).
local scalar = {}

local operands = {}

-- Runs the tensor op on one element, in the default type if that is a floating one.
function scalar.evaluate(name, x, y)
  local Tensor = torch.Tensor == torch.FloatTensor and torch.FloatTensor or torch.DoubleTensor
  operands[Tensor] = operands[Tensor] or { Tensor(1), Tensor(1) }
  local a, b = operands[Tensor][1], operands[Tensor][2]
  a[1], b[1] = x, y or 0
  return a[name](a, y and b)[1]
end

function scalar.lerp(x, y, weight)
  return x + weight * (y - x)
end

return scalar
