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
  self.kernel:div(self.kernel:sum() * self.nInputPlane ^ (self.kernel:dim() / 2))
  self.meanestimator = neighbourhood.add_sums(nn.Sequential(), self)
  self.stdestimator = neighbourhood.add_sums(nn.Sequential():add(nn.Square()), self):add(nn.Sqrt())
  self.normalizer, self.divider = nn.CDivTable(), nn.CDivTable()
  self.thresholder = nn.Threshold(self.threshold, self.thresval)
  self.coef = torch.Tensor(1, 1, 1)
end

function Normalization:updateOutput(input)
  neighbourhood.update_coefficients(self, input)
  self.localstds = self.stdestimator:updateOutput(input)
  self.adjustedstds = self.divider:updateOutput({ self.localstds, self.coef })
  self.thresholdedstds = self.thresholder:updateOutput(self.adjustedstds)
  self.output = self.normalizer:updateOutput({ input, self.thresholdedstds })
  return self.output
end

function Normalization:updateGradInput(input, gradOutput)
  local gradients = self.normalizer:updateGradInput({ input, self.thresholdedstds }, gradOutput)
  local gradStds = self.thresholder:updateGradInput(self.adjustedstds, gradients[2])
  local through_stds = self.stdestimator:updateGradInput(input, gradStds:cdiv(self.coef))
  return self.gradInput:resizeAs(input):copy(gradients[1]):add(through_stds)
end

function Normalization:clearState()
  return neighbourhood.clear(self, 'localstds', 'adjustedstds', 'thresholdedstds')
end
