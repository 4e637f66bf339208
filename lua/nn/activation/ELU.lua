-- nn.ELU([alpha = 1 [, inplace]])
-- x where x > 0, and alpha * (exp(x) - 1) elsewhere.
require('nn.Module')
local passes = require('nn.passes')
local flags = require('nn.activation.flags')

local ELU, parent = torch.class('nn.ELU', 'nn.Module')

function ELU:__init(alpha, inplace)
  parent.__init(self)
  self.alpha = flags.number(self, 'alpha', alpha, 1)
  self.inplace = flags.inplace(inplace)
end

passes.from_output(ELU, 'ELU', function(self)
  return self.alpha, self.inplace or false
end)

function ELU:__tostring__()
  return ('%s (alpha:%f)'):format(torch.type(self), self.alpha)
end
