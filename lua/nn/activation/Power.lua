-- nn.Power(p)
-- x^p for each element.
require('nn.Module')
local flags = require('nn.activation.flags')

local Power, parent = torch.class('nn.Power', 'nn.Module')

function Power:__init(p)
  parent.__init(self)
  self.pow = flags.number(self, 'power', p)
end

function Power:updateOutput(input)
  return self.output:pow(input, self.pow)
end

function Power:updateGradInput(input, gradOutput)
  return self.gradInput:pow(input, self.pow - 1):cmul(gradOutput):mul(self.pow)
end
