-- nn.WeightedMSECriterion(weight)
-- nn.MSECriterion between x and weight * y, where `weight` has the sizes of one sample.
require('nn.MSECriterion')
local passes = require('nn.passes')
local targets = require('nn.criterion.targets')

local WeightedMSECriterion, parent = torch.class('nn.WeightedMSECriterion', 'nn.MSECriterion')

function WeightedMSECriterion:__init(weight)
  parent.__init(self)
  self.weight = passes.tensor(self, weight, 'weight'):clone()
end

passes.loss(WeightedMSECriterion, 'MSECriterion', nil, function(self, target, input)
  self.buffer = (self.buffer or input.new()):resizeAs(input):copy(target)
  return self.buffer:cmul(targets.spread(self.weight, input))
end)
