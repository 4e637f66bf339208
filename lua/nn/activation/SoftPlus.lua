-- nn.SoftPlus([beta = 1])
-- log(1 + exp(beta * x)) / beta for each element, or x where beta * x exceeds the field `threshold`.
require('nn.Module')
local passes = require('nn.passes')
local flags = require('nn.activation.flags')

local SoftPlus, parent = torch.class('nn.SoftPlus', 'nn.Module')

function SoftPlus:__init(beta)
  parent.__init(self)
  self.beta = flags.number(self, 'beta', beta, 1)
  self.threshold = 20
end

passes.from_output(SoftPlus, 'SoftPlus', function(self)
  return self.beta, self.threshold
end)
