-- nn.ClassNLLCriterion([weights [, sizeAverage = true [, ignoreIndex = -100]]])
-- The sum of -weights[y] * x[y], for log-probabilities x (C or NxC) and classes y (a number or N).
-- Targets equal to `ignoreIndex` count for nothing. `sizeAverage` divides by the total weight of
-- the others, which forward returns second.
local ClassNLLCriterion, init = require('nn.criterion.likelihood')('ClassNLLCriterion')

function ClassNLLCriterion:__init(weights, sizeAverage, ignoreIndex)
  init(self, weights, sizeAverage)
  self.ignoreIndex = ignoreIndex or -100
end
