-- nn.SpatialContrastiveNormalization([nInputPlane, kernel, threshold = 1e-4, thresval = threshold])
-- nn.SpatialSubtractiveNormalization followed by nn.SpatialDivisiveNormalization.
require('nn.Module')
local build = require('nn.build')
local delegation = require('nn.delegation')
local neighbourhood = require('nn.normalization.neighbourhood')

local Normalization = torch.class('nn.SpatialContrastiveNormalization', 'nn.Module')

function Normalization:__init(nInputPlane, kernel, threshold, thresval)
  neighbourhood.init(self, nInputPlane, kernel)
  nInputPlane, kernel = self.nInputPlane, self.kernel
  local centre = nn.SpatialSubtractiveNormalization(nInputPlane, kernel)
  local scale = nn.SpatialDivisiveNormalization(nInputPlane, kernel, threshold, thresval)
  self.threshold, self.thresval = scale.threshold, scale.thresval
  self.normalizer = build.sequence(centre, scale)
end

local function both_steps(self)
  return self.normalizer
end

delegation.pass_on(Normalization, both_steps, 'updateOutput', 'updateGradInput')
Normalization.clearState = delegation.clearState
