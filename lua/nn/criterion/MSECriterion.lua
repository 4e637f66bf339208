-- nn.MSECriterion([sizeAverage = true])
-- The mean, or sum, of (x - y)^2 over the elements.
require('nn.Criterion')
local passes = require('nn.passes')

local MSECriterion, parent = torch.class('nn.MSECriterion', 'nn.Criterion')

function MSECriterion:__init(sizeAverage)
  parent.__init(self)
  self.sizeAverage = sizeAverage == nil or sizeAverage
end

passes.loss(MSECriterion, 'MSECriterion')
