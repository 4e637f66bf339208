-- nn.Sqrt([eps])
-- sqrt(x) for each element. The slope at 0 is 0. As in Torch7, `eps` is kept and has no effect.
require('nn.Module')
local passes = require('nn.passes')

local Sqrt, parent = torch.class('nn.Sqrt', 'nn.Module')

function Sqrt:__init(eps)
  parent.__init(self)
  self.eps = eps or 0
end

passes.from_output(Sqrt, 'Sqrt', function(self)
  return self.eps or 0
end)
