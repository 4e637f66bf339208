-- nn.SpatialContrastiveNormalization([nInputPlane, kernel, threshold = 1e-4, thresval = threshold])
-- nn.SpatialSubtractiveNormalization followed by nn.SpatialDivisiveNormalization.
require('nn.Module')
local neighbourhood = require('nn.normalization.neighbourhood')

local Normalization, parent = torch.class('nn.SpatialContrastiveNormalization', 'nn.Module')

function Normalization:__init(nInputPlane, kernel, threshold, thresval)
  neighbourhood.init(self, nInputPlane, kernel)
  local subtractive = nn.SpatialSubtractiveNormalization(self.nInputPlane, self.kernel)
  local divisive =
    nn.SpatialDivisiveNormalization(self.nInputPlane, self.kernel, threshold, thresval)
  self.threshold, self.thresval = divisive.threshold, divisive.thresval
  self.normalizer = nn.Sequential():add(subtractive):add(divisive)
end

function Normalization:updateOutput(input)
  self.output = self.normalizer:updateOutput(input)
  return self.output
end

function Normalization:updateGradInput(input, gradOutput)
  self.gradInput = self.normalizer:updateGradInput(input, gradOutput)
  return self.gradInput
end

function Normalization:clearState()
  self.normalizer:clearState()
  return parent.clearState(self)
end
