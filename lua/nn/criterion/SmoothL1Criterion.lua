-- nn.SmoothL1Criterion([sizeAverage = true])
-- The mean, or sum, of d^2 / 2 where d = |x - y| is below 1, and of d - 1/2 elsewhere.
require('nn.Criterion')
local passes = require('nn.passes')

local SmoothL1Criterion, parent = torch.class('nn.SmoothL1Criterion', 'nn.Criterion')

function SmoothL1Criterion:__init(sizeAverage)
  parent.__init(self)
  self.sizeAverage = sizeAverage == nil or sizeAverage
end

passes.loss(SmoothL1Criterion, 'SmoothL1Criterion')
