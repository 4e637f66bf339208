-- nn.MultiLabelMarginCriterion()
-- max(0, 1 - x[j] + x[i]), summed over the target classes j and the other classes i and divided by
-- C. The target has the sizes of x (C or NxC), and each row lists classes up to its first 0. The
-- batch is averaged unless the field `sizeAverage` is false.
require('nn.Criterion')
local passes = require('nn.passes')

local MultiLabelMarginCriterion, parent =
  torch.class('nn.MultiLabelMarginCriterion', 'nn.Criterion')

function MultiLabelMarginCriterion:__init()
  parent.__init(self)
  self.sizeAverage = true
  self.isTarget = torch.Tensor()
end

passes.loss(MultiLabelMarginCriterion, 'MultiLabelMarginCriterion', function(self, input)
  self.isTarget = self.isTarget or input.new()
  return self.isTarget, passes.averages(self)
end)
