-- nn.DistanceRatioCriterion([sizeAverage = true])
-- The sum of -log(exp(-s) / (exp(-s) + exp(-d))) for {s, d}, the distances to similar and different
-- samples. `sizeAverage` divides it by the size of the batch. It takes no target.
require('nn.Criterion')
local kept = require('nn.kept')
local passes = require('nn.passes')
local targets = require('nn.criterion.targets')

local DistanceRatioCriterion, parent = torch.class('nn.DistanceRatioCriterion', 'nn.Criterion')

function DistanceRatioCriterion:__init(sizeAverage)
  parent.__init(self)
  self.sizeAverage = sizeAverage == nil or sizeAverage
end

function DistanceRatioCriterion:updateOutput(input)
  local similar, different = targets.pair(self, input)
  local gap = different - similar
  kept.store(self, '_gap', gap)
  passes.kernels(self, gap).LogSigmoid_updateOutput(gap, gap)
  self.output = -gap:sum() * targets.share(self, gap:size(1))
  return self.output
end

function DistanceRatioCriterion:updateGradInput(input)
  local similar, different = targets.pair(self, input)
  local gap = kept.recall(self, '_gap', different - similar)
  local slope = (-gap):sigmoid():mul(targets.share(self, similar:size(1)))
  self.gradInput = { slope, -slope }
  return self.gradInput
end
