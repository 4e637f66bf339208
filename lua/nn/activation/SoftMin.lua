-- nn.SoftMin()
-- nn.SoftMax of -x.
require('nn.Module')
local passes = require('nn.passes')

local SoftMin, parent = torch.class('nn.SoftMin', 'nn.Module')

function SoftMin:updateOutput(input)
  local kernels = passes.kernels(self, input)
  self.mininput = (self.mininput or input.new()):mul(input, -1)
  kernels.SoftMax_updateOutput(self.mininput, self.output)
  return self.output
end

function SoftMin:updateGradInput(input, gradOutput)
  passes.kernels(self, input).SoftMax_updateGradInput(nil, gradOutput, self.gradInput, self.output)
  return self.gradInput:mul(-1)
end

function SoftMin:clearState()
  return parent.clearState(nn.utils.clear(self, 'mininput'))
end
