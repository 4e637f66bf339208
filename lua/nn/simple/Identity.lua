-- nn.Identity()
-- Passes on its input, a tensor or a table, without copying it.
require('nn.Module')
local support = require('nn.support')

local Identity = torch.class('nn.Identity', 'nn.Module')

function Identity:updateOutput(input)
  self.output = input
  return input
end

function Identity:updateGradInput(_, gradOutput)
  self.gradInput = gradOutput
  return gradOutput
end

function Identity:clearState()
  return support.release(self, 'output', 'gradInput')
end
