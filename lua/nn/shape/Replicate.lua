-- nn.Replicate(nFeature [, dim, ndim])
-- Repeats the input nFeature times along a new dimension `dim`, by default 1, without copying it.
-- An input with more than `ndim` dimensions is a batch.
require('nn.Module')
local support = require('nn.support')

local Replicate, parent = torch.class('nn.Replicate', 'nn.Module')

function Replicate:__init(nFeature, dim, ndim)
  parent.__init(self)
  self.nfeatures, self.dim, self.ndim = nFeature, dim or 1, ndim
end

local function new_dimension(self, input)
  return (self.dim or 1) + (self.ndim and input:dim() > self.ndim and 1 or 0)
end

function Replicate:updateOutput(input)
  support.require_tensor(self, input)
  local dim = new_dimension(self, input)
  local single = nn.utils.addSingletonDimension(input, dim)
  return self.output:expand(single, support.resized(single, dim, self.nfeatures))
end

function Replicate:updateGradInput(input, gradOutput)
  return self.gradInput:sum(gradOutput, new_dimension(self, input)):resizeAs(input)
end
