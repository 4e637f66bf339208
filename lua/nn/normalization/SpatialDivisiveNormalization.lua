-- nn.SpatialDivisiveNormalization([nInputPlane, kernel, threshold = 1e-4, thresval = threshold])
-- Divides each pixel by the root mean square of its neighbourhood, or by `thresval` where that is
-- not above `threshold`. The other arguments are nn.SpatialSubtractiveNormalization's.
require('nn.Module')
local neighbourhood = require('nn.normalization.neighbourhood')
local planes = require('nn.planes')

local Normalization = torch.class('nn.SpatialDivisiveNormalization', 'nn.Module')

function Normalization:__init(nInputPlane, kernel, threshold, thresval)
  neighbourhood.init(self, nInputPlane, kernel)
  planes.set(self, 'threshold thresval', threshold or 1e-4, thresval or threshold or 1e-4)
  -- A 1D kernel is applied twice.
  neighbourhood.init_weights(self, self.nInputPlane ^ (self.kernel:dim() / 2))
  self.stdestimator = neighbourhood.add_sums(nn.Sequential():add(nn.Square()), self):add(nn.Sqrt())
  self.normalizer = nn.CDivTable()
  self.thresholder = nn.Threshold(self.threshold, self.thresval)
end

neighbourhood.define_passes(Normalization, {
  estimator = 'stdestimator',
  combiner = 'normalizer',
  estimate = 'localstds',
  corrected = 'adjustedstds',
  floored = 'thresholdedstds',
})
