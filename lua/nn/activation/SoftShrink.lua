-- nn.SoftShrink([lambda = 0.5])
-- Each element, moved by lambda towards 0 and no further.
require('nn.Module')
local passes = require('nn.passes')
local flags = require('nn.activation.flags')

local SoftShrink, parent = torch.class('nn.SoftShrink', 'nn.Module')

function SoftShrink:__init(lambda)
  parent.__init(self)
  self.lambda = flags.number(self, 'lambda', lambda, 0.5)
end

passes.from_input(SoftShrink, 'SoftShrink', function(self)
  return self.lambda
end)
