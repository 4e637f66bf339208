-- nn.Sum([dimension, nInputDims, sizeAverage, squeeze])
-- Sums along a dimension, by default 1, and removes it unless `squeeze` is false. A negative one
-- counts from the end; an input with nInputDims + 1 dimensions is a batch. `sizeAverage` gives the
-- mean.
require('nn.Module')
local support = require('nn.support')

local Sum, parent = torch.class('nn.Sum', 'nn.Module')

function Sum:__init(dimension, nInputDims, sizeAverage, squeeze)
  parent.__init(self)
  self.dimension, self.nInputDims = dimension or 1, nInputDims
  self.sizeAverage, self.squeeze = sizeAverage or false, squeeze ~= false
end

Sum._getPositiveDimension = support.positive_dimension

function Sum:updateOutput(input)
  local dim = self:_getPositiveDimension(input)
  local output = self.output:sum(input, dim)
  if self.sizeAverage then
    output:div(input:size(dim))
  end
  return self.squeeze ~= false and output:dim() > 1 and output:set(output:select(dim, 1)) or output
end

function Sum:updateGradInput(input, gradOutput)
  local dim = self:_getPositiveDimension(input)
  local repeated = gradOutput:contiguous():view(support.resized(input, dim, 1)):expandAs(input)
  return self.gradInput:div(repeated, self.sizeAverage and input:size(dim) or 1)
end
