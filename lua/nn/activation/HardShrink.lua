-- nn.HardShrink([lambda = 0.5])
-- x where |x| > lambda, and 0 elsewhere.
require('nn.Module')
local passes = require('nn.passes')
local flags = require('nn.activation.flags')

local HardShrink, parent = torch.class('nn.HardShrink', 'nn.Module')

function HardShrink:__init(lambda)
  parent.__init(self)
  self.lambda = flags.number(self, 'lambda', lambda, 0.5)
end

passes.from_input(HardShrink, 'HardShrink', function(self)
  return self.lambda
end)
