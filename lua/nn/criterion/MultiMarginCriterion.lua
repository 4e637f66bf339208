-- nn.MultiMarginCriterion([p = 1 [, weights [, margin = 1]]])
-- weights[y] * max(0, margin - x[y] + x[i])^p, summed over the classes i other than y and divided by
-- C, for scores x (C or NxC). The batch is averaged unless the field `sizeAverage` is false.
require('nn.Criterion')
local passes = require('nn.passes')
local targets = require('nn.criterion.targets')
local raise = require('luatorch.errors').raise

local MultiMarginCriterion, parent = torch.class('nn.MultiMarginCriterion', 'nn.Criterion')

function MultiMarginCriterion:__init(p, weights, margin)
  parent.__init(self)
  self.p = p or 1
  if self.p ~= 1 and self.p ~= 2 then
    raise('only p=1 and p=2 supported, got %s', p)
  end
  self.weights = targets.class_weights(self, weights)
  self.margin = margin or 1
  self.sizeAverage = true
end

local function settings(self)
  return passes.averages(self), self.p or 1, self.weights, self.margin or 1
end

passes.loss(MultiMarginCriterion, 'MultiMarginCriterion', settings, function(self, target)
  return targets.labels(self, target, 'target_tensor')
end)
