-- nn.RReLU([lower = 1/8, upper = 1/3 [, inplace]])
-- x where x > 0, and a * x elsewhere. Training draws each a from [lower, upper); evaluation uses
-- their mean.
require('nn.Module')
local passes = require('nn.passes')
local flags = require('nn.activation.flags')
local raise = require('luatorch.errors').raise

local RReLU, parent = torch.class('nn.RReLU', 'nn.Module')

function RReLU:__init(lower, upper, inplace)
  parent.__init(self)
  self.lower = flags.number(self, 'lower bound', lower, 1 / 8)
  self.upper = flags.number(self, 'upper bound', upper, 1 / 3)
  if self.lower < 0 or self.lower > self.upper then
    raise('nn.RReLU needs 0 <= lower <= upper, got %s and %s', self.lower, self.upper)
  end
  self.inplace = flags.inplace(inplace)
  self.noise = torch.Tensor()
  self.train = true
end

-- Only the forward kernel takes the generator.
passes.from_input(RReLU, 'RReLU', function(self)
  return self.noise, self.lower, self.upper, self.train or false, self.inplace, torch._gen
end)

function RReLU:clearState()
  return parent.clearState(nn.utils.clear(self, 'noise'))
end

function RReLU:__tostring__()
  return ('%s (l:%f, u:%f)'):format(torch.type(self), self.lower, self.upper)
end
