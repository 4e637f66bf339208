-- nn.SoftMarginCriterion()
-- The mean of log(1 + exp(-y * x)), for labels y of 1 or -1.
-- It is the sum if the field `sizeAverage` is false.
require('nn.Criterion')
local passes = require('nn.passes')

local SoftMarginCriterion, parent = torch.class('nn.SoftMarginCriterion', 'nn.Criterion')

function SoftMarginCriterion:__init()
  parent.__init(self)
  self.sizeAverage = true
end

passes.loss(SoftMarginCriterion, 'SoftMarginCriterion')
