-- nn.SpatialSubtractiveNormalization([nInputPlane = 1, kernel = torch.ones(9, 9)])
-- Subtracts from each pixel of [batch x] nInputPlane x height x width the mean of its neighbourhood
-- in all planes, weighted by `kernel`. The kernel's sizes are odd; a 1D one stands for its outer
-- product. The constructor rescales the kernel in place.
require('nn.Module')
local neighbourhood = require('nn.normalization.neighbourhood')

local Normalization = torch.class('nn.SpatialSubtractiveNormalization', 'nn.Module')

function Normalization:__init(nInputPlane, kernel)
  neighbourhood.init(self, nInputPlane, kernel)
  neighbourhood.init_weights(self, self.nInputPlane)
  self.subtractor = nn.CSubTable()
end

neighbourhood.define_passes(Normalization, {
  estimator = 'meanestimator',
  combiner = 'subtractor',
  estimate = 'localsums',
  corrected = 'adjustedsums',
})
