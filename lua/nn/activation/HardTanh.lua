-- nn.HardTanh([min = -1, max = 1 [, inplace]])
-- Each element, limited to [min, max].
require('nn.Module')
local passes = require('nn.passes')
local flags = require('nn.activation.flags')
local raise = require('luatorch.errors').raise

local HardTanh, parent = torch.class('nn.HardTanh', 'nn.Module')

function HardTanh:__init(min, max, inplace)
  parent.__init(self)
  self.min_val = flags.number(self, 'minimum', min, -1)
  self.max_val = flags.number(self, 'maximum', max, 1)
  self.inplace = flags.inplace(inplace)
  if self.max_val <= self.min_val then
    raise('max_value must be larger than min_value, got %s and %s', self.max_val, self.min_val)
  end
end

passes.from_input(HardTanh, 'HardTanh', function(self)
  return self.min_val or -1, self.max_val or 1, self.inplace or false
end)
