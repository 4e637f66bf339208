-- nn.Contiguous()
-- Passes on its input and its gradient, copied only if they are not contiguous.
require('nn.Module')

local Contiguous = torch.class('nn.Contiguous', 'nn.Module')

function Contiguous:updateOutput(input)
  return self.output:set(input:contiguous())
end

function Contiguous:updateGradInput(_, gradOutput)
  return self.gradInput:set(gradOutput:contiguous())
end
