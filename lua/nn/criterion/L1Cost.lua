-- nn.L1Cost()
-- The sum of |x|. It takes no target.
require('nn.Criterion')
local passes = require('nn.passes')

local L1Cost = torch.class('nn.L1Cost', 'nn.Criterion')

function L1Cost:updateOutput(input)
  local kernels = passes.kernels(self, input)
  self.output_tensor = self.output_tensor or input.new(1)
  kernels.L1Cost_updateOutput(input, self.output_tensor)
  self.output = self.output_tensor[1]
  return self.output
end

function L1Cost:updateGradInput(input)
  passes.kernels(self, input).L1Cost_updateGradInput(input, nil, self.gradInput)
  return self.gradInput
end

function L1Cost:clearState()
  return nn.utils.clear(self, 'gradInput')
end
