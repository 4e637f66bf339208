-- nn.HingeEmbeddingCriterion([margin = 1])
-- The mean of x where y is 1, and of max(0, margin - x) where y is -1, for distances x.
-- It is the sum if the field `sizeAverage` is false.
require('nn.Criterion')
local targets = require('nn.criterion.targets')

local HingeEmbeddingCriterion, parent = torch.class('nn.HingeEmbeddingCriterion', 'nn.Criterion')

function HingeEmbeddingCriterion:__init(margin)
  parent.__init(self)
  self.margin = margin or 1
  self.sizeAverage = true
end

-- A label of neither kind pays both costs, as in Torch7.
function HingeEmbeddingCriterion:updateOutput(input, target)
  local y = targets.like(self, target, input)
  local pull = input:clone():maskedFill(y:eq(-1), 0)
  local push = torch.mul(input, -1):add(self.margin):cmax(0):maskedFill(y:eq(1), 0)
  self.output = (pull:sum() + push:sum()) * targets.share(self, input:nElement())
  return self.output
end

function HingeEmbeddingCriterion:updateGradInput(input, target)
  local y = targets.like(self, target, input)
  self.gradInput:mul(y, targets.share(self, input:nElement()))
  return self.gradInput:maskedFill(y:eq(-1):cmul(input:gt(self.margin)), 0)
end
