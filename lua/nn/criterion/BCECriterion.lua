-- nn.BCECriterion([weights [, sizeAverage = true]])
-- The mean, or sum, of -w * (y * log(x) + (1 - y) * log(1 - x)), for probabilities x. There is a
-- weight w for each element of a sample.
require('nn.Criterion')
local passes = require('nn.passes')
local targets = require('nn.criterion.targets')

local BCECriterion, parent = torch.class('nn.BCECriterion', 'nn.Criterion')

function BCECriterion:__init(weights, sizeAverage)
  parent.__init(self)
  self.sizeAverage = sizeAverage == nil or sizeAverage
  self.weights = targets.class_weights(self, weights)
end

passes.loss(BCECriterion, 'BCECriterion', function(self, input)
  return passes.averages(self), targets.spread(self.weights, input)
end)
