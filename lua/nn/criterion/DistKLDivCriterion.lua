-- nn.DistKLDivCriterion()
-- The mean of y * (log(y) - x), for log-probabilities x and probabilities y.
-- It is the sum if the field `sizeAverage` is false.
require('nn.Criterion')
local passes = require('nn.passes')

local DistKLDivCriterion, parent = torch.class('nn.DistKLDivCriterion', 'nn.Criterion')

function DistKLDivCriterion:__init()
  parent.__init(self)
  self.sizeAverage = true
end

passes.loss(DistKLDivCriterion, 'DistKLDivCriterion')
