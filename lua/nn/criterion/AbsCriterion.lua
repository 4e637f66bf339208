-- nn.AbsCriterion([sizeAverage = true])
-- The mean, or sum, of |x - y| over the elements.
require('nn.Criterion')
local passes = require('nn.passes')

local AbsCriterion, parent = torch.class('nn.AbsCriterion', 'nn.Criterion')

function AbsCriterion:__init(sizeAverage)
  parent.__init(self)
  self.sizeAverage = sizeAverage == nil or sizeAverage
end

passes.loss(AbsCriterion, 'AbsCriterion')
