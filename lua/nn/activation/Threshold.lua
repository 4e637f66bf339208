-- nn.Threshold([threshold = 1e-6 [, value = 0 [, inplace]]])
-- x where x > threshold, and `value` elsewhere.
require('nn.Module')
local passes = require('nn.passes')
local flags = require('nn.activation.flags')
local raise = require('luatorch.errors').raise

local Threshold, parent = torch.class('nn.Threshold', 'nn.Module')

function Threshold:__init(threshold, value, inplace)
  parent.__init(self)
  self.threshold = flags.number(self, 'threshold', threshold, 1e-6)
  self.val = flags.number(self, 'value', value, 0)
  self.inplace = flags.inplace(inplace)
  self:validateParameters()
end

-- In place, backward sees the output where it expects the input, so both must fall on one side.
function Threshold:validateParameters()
  self.inplace = self.inplace or false
  if self.inplace and self.val > self.threshold then
    raise(
      'in-place processing requires value (%s) not exceed threshold (%s)',
      self.val,
      self.threshold
    )
  end
end

passes.from_input(Threshold, 'Threshold', function(self)
  self:validateParameters()
  return self.threshold, self.val, self.inplace
end)
