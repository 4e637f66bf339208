-- nn.Mish()
-- x * tanh(log(1 + exp(x))) for each element, computed in C.
require('nn')
require('libmish')

local Mish = torch.class('nn.Mish', 'nn.Module')

function Mish:updateOutput(input)
  return input.nn.Mish_updateOutput(self, input)
end

function Mish:updateGradInput(input, gradOutput)
  return input.nn.Mish_updateGradInput(self, input, gradOutput)
end

return nn.Mish
