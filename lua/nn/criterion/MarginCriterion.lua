-- nn.MarginCriterion([margin = 1])
-- The mean of max(0, margin - y * x), for labels y of 1 or -1.
-- It is the sum if the field `sizeAverage` is false.
require('nn.Criterion')
local passes = require('nn.passes')

local MarginCriterion, parent = torch.class('nn.MarginCriterion', 'nn.Criterion')

function MarginCriterion:__init(margin)
  parent.__init(self)
  self.sizeAverage = true
  self.margin = margin or 1
end

passes.loss(MarginCriterion, 'MarginCriterion', function(self)
  return passes.averages(self), self.margin
end)
