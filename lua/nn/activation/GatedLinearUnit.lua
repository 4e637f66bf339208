-- nn.GatedLinearUnit([dim])
-- a * sigmoid(b), where a and b are the halves of the input along `dim`, by default the last.
require('nn.Module')
local passes = require('nn.passes')

local GatedLinearUnit, parent = torch.class('nn.GatedLinearUnit', 'nn.Module')

function GatedLinearUnit:__init(dim)
  parent.__init(self)
  self.dim = dim
end

passes.from_input(GatedLinearUnit, 'GatedLinear', function(self, input)
  return self.dim or input:dim()
end)
