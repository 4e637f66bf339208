-- nn.L1HingeEmbeddingCriterion([margin = 1])
-- For {x1, x2} at L1 distance d: d if y is 1, and max(0, margin - d) if y is -1.
require('nn.Criterion')
local targets = require('nn.criterion.targets')

local L1HingeEmbeddingCriterion, parent =
  torch.class('nn.L1HingeEmbeddingCriterion', 'nn.Criterion')

function L1HingeEmbeddingCriterion:__init(margin)
  parent.__init(self)
  self.margin = margin or 1
  self.gradInput = { torch.Tensor(), torch.Tensor() }
end

function L1HingeEmbeddingCriterion:updateOutput(input, y)
  local first, second = targets.pair(self, input)
  local distance = first:dist(second, 1)
  self.output = y == -1 and math.max(0, self.margin - distance) or distance
  return self.output
end

function L1HingeEmbeddingCriterion:updateGradInput(input, y)
  local first, second = targets.pair(self, input)
  local slope = y ~= -1 and 1 or first:dist(second, 1) > self.margin and 0 or -1
  local gradient = self.gradInput[1]:add(first, -1, second):sign():mul(slope)
  self.gradInput[2]:mul(gradient, -1)
  return self.gradInput
end
