-- nn.SpatialSubtractiveNormalization([nInputPlane = 1, kernel = torch.ones(9, 9)])
-- Subtracts from each pixel of [batch x] nInputPlane x height x width the mean of its neighbourhood
-- in all planes, weighted by `kernel`. The kernel's sizes are odd; a 1D one stands for its outer
-- product. The constructor rescales the kernel in place.
require('nn.Module')
local neighbourhood = require('nn.normalization.neighbourhood')

local Normalization = torch.class('nn.SpatialSubtractiveNormalization', 'nn.Module')

function Normalization:__init(nInputPlane, kernel)
  neighbourhood.init(self, nInputPlane, kernel)
  self.kernel:div(self.kernel:sum() * self.nInputPlane)
  self.meanestimator = neighbourhood.add_sums(nn.Sequential(), self)
  self.subtractor, self.divider = nn.CSubTable(), nn.CDivTable()
  self.coef = torch.Tensor(1, 1, 1)
end

function Normalization:updateOutput(input)
  neighbourhood.update_coefficients(self, input)
  self.localsums = self.meanestimator:updateOutput(input)
  self.adjustedsums = self.divider:updateOutput({ self.localsums, self.coef })
  self.output = self.subtractor:updateOutput({ input, self.adjustedsums })
  return self.output
end

function Normalization:updateGradInput(input, gradOutput)
  local gradSums = self.coef.new(self.coef:size()):copy(gradOutput):cdiv(self.coef)
  local through_mean = self.meanestimator:updateGradInput(input, gradSums)
  return self.gradInput:resizeAs(input):copy(gradOutput):csub(through_mean)
end

function Normalization:clearState()
  return neighbourhood.clear(self, 'localsums', 'adjustedsums')
end
