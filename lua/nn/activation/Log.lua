-- nn.Log()
-- The natural logarithm of each element.
require('nn.Module')

local Log = torch.class('nn.Log', 'nn.Module')

function Log:updateOutput(input)
  return self.output:log(input)
end

function Log:updateGradInput(input, gradOutput)
  return self.gradInput:resizeAs(input):copy(gradOutput):cdiv(input)
end
