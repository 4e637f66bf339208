-- nn.MultiLabelSoftMarginCriterion([weights [, sizeAverage = true]])
-- nn.Sigmoid, then nn.BCECriterion, in a form that is accurate for scores of any size.
require('nn.Criterion')
local kept = require('nn.kept')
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

local plain = {}
passes.loss(plain, 'MultiLabelSoftMarginCriterion', function(self, input)
  return passes.averages(self), targets.spread(self.weights, input)
end)

function MultiLabelSoftMarginCriterion:updateOutput(input, target)
  kept.store(self, '_input', passes.tensor(self, input, 'input'))
  return plain.updateOutput(self, input, target)
end

function MultiLabelSoftMarginCriterion:updateGradInput(input, target)
  return plain.updateGradInput(self, kept.recall(self, '_input', input), target)
end
