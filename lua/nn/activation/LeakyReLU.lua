-- nn.LeakyReLU([slope = 0.01 [, inplace]])
-- x where x > 0, and slope * x elsewhere. A negative slope rules out working in place.
require('nn.Module')
local passes = require('nn.passes')
local flags = require('nn.activation.flags')

local LeakyReLU, parent = torch.class('nn.LeakyReLU', 'nn.Module')

function LeakyReLU:__init(slope, inplace)
  parent.__init(self)
  self.negval = type(slope) == 'number' and slope or 1 / 100
  self.inplace = flags.inplace(inplace) and self.negval >= 0
end

passes.from_input(LeakyReLU, 'LeakyReLU', function(self)
  return self.negval, self.inplace or false
end)

function LeakyReLU:__tostring__()
  return ('%s(%g)'):format(torch.type(self), self.negval)
end
