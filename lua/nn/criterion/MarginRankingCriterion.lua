-- nn.MarginRankingCriterion([margin = 1])
-- The sum of max(0, margin - y * (x1 - x2)) for {x1, x2} and labels y of 1 or -1, divided by the size
-- of the batch unless the field `sizeAverage` is false.
require('nn.Criterion')
local targets = require('nn.criterion.targets')

local MarginRankingCriterion, parent = torch.class('nn.MarginRankingCriterion', 'nn.Criterion')

function MarginRankingCriterion:__init(margin)
  parent.__init(self)
  self.margin = margin or 1
  self.gradInput = { torch.Tensor(1):zero(), torch.Tensor(1):zero() }
  self.sizeAverage = true
end

-- By how much each pair misses the margin, its label, and its share of the loss.
local function shortfall(self, input, target)
  local first, second = targets.pair(self, input)
  local y = targets.like(self, target, first)
  return torch.add(second, -1, first):cmul(y):add(self.margin), y, targets.share(self, y:size(1))
end

function MarginRankingCriterion:updateOutput(input, target)
  local missed, _, share = shortfall(self, input, target)
  self.output = missed:cmax(0):sum() * share
  return self.output
end

function MarginRankingCriterion:updateGradInput(input, target)
  local missed, y, share = shortfall(self, input, target)
  self.gradInput[2]:mul(y, share):maskedFill(missed:lt(0), 0)
  self.gradInput[1]:mul(self.gradInput[2], -1)
  return self.gradInput
end
