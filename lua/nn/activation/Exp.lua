-- nn.Exp()
-- exp(x) for each element.
require('nn.Module')

local Exp = torch.class('nn.Exp', 'nn.Module')

function Exp:updateOutput(input)
  return self.output:exp(input)
end

function Exp:updateGradInput(_, gradOutput)
  return self.gradInput:cmul(self.output, gradOutput)
end
