-- nn.ReLU6([inplace])
-- min(max(0, x), 6) for each element.
require('nn.Module')
local passes = require('nn.passes')
local flags = require('nn.activation.flags')

local ReLU6, parent = torch.class('nn.ReLU6', 'nn.Module')

function ReLU6:__init(inplace)
  parent.__init(self)
  self.inplace = flags.inplace(inplace)
end

passes.from_input(ReLU6, 'HardTanh', function(self)
  return 0, 6, self.inplace or false
end)
