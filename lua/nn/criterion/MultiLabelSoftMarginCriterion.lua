-- nn.MultiLabelSoftMarginCriterion([weights [, sizeAverage = true]])
-- nn.Sigmoid, then nn.BCECriterion, in a form that is accurate for scores of any size.
require('nn.Criterion')
local passes = require('nn.passes')
local targets = require('nn.criterion.targets')

local MultiLabelSoftMarginCriterion, parent =
  torch.class('nn.MultiLabelSoftMarginCriterion', 'nn.Criterion')

function MultiLabelSoftMarginCriterion:__init(weights, sizeAverage)
  parent.__init(self)
  self.sizeAverage = sizeAverage == nil or sizeAverage
  self.weights = targets.class_weights(self, weights)
  self.sigmoid = nn.Sigmoid() -- Torch7 needs it to run a criterion that was saved here
end

passes.loss(MultiLabelSoftMarginCriterion, 'MultiLabelSoftMarginCriterion', function(self, input)
  return passes.averages(self), targets.spread(self.weights, input)
end)
