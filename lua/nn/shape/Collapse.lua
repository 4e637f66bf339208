-- nn.Collapse(nInputDim)
-- Flattens the input to a vector, or to a matrix with a row per sample if it has more than
-- `nInputDim` dimensions.
require('nn.Module')
local support = require('nn.support')

local Collapse, parent = torch.class('nn.Collapse', 'nn.Module')

function Collapse:__init(nInputDim)
  parent.__init(self)
  self.nInputDim = nInputDim
end

function Collapse:updateOutput(input)
  support.require_tensor(self, input)
  if input:dim() > self.nInputDim then
    return self.output:view(input:contiguous(), input:size(1), -1)
  end
  return self.output:view(input:contiguous(), -1)
end

function Collapse:updateGradInput(input, gradOutput)
  return self.gradInput:viewAs(gradOutput:contiguous(), input)
end
