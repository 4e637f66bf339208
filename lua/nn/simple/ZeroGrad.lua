-- nn.ZeroGrad()
-- Passes its input on, and sends zeros back.
require('nn.Module')

local ZeroGrad = torch.class('nn.ZeroGrad', 'nn.Module')

function ZeroGrad:updateOutput(input)
  return self.output:set(input)
end

function ZeroGrad:updateGradInput(input)
  return self.gradInput:resizeAs(input):zero()
end
