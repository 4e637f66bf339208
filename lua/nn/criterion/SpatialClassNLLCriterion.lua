-- nn.SpatialClassNLLCriterion([weights [, sizeAverage = true]])
-- nn.ClassNLLCriterion at each pixel: the input is NxCxHxW and the target NxHxW.
local class, init = require('nn.criterion.likelihood')('SpatialClassNLLCriterion')

class.__init = init
