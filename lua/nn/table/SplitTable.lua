-- nn.SplitTable(dimension [, nInputDims])
-- The table of a tensor's slices along a dimension, as views. The arguments are nn.JoinTable's.
require('nn.Module')
local expected = require('nn.failure').expected
local support = require('nn.support')

local SplitTable, parent = torch.class('nn.SplitTable', 'nn.Module')

function SplitTable:__init(dimension, nInputDims)
  parent.__init(self)
  self.dimension, self.nInputDims = dimension, nInputDims
end

SplitTable._getPositiveDimension = support.positive_dimension

function SplitTable:updateOutput(input)
  support.require_tensor(self, input)
  local dim, slices = self:_getPositiveDimension(input), {}
  for i = 1, input:size(dim) do
    slices[i] = input:select(dim, i)
  end
  self.output = slices
  return slices
end

function SplitTable:updateGradInput(input, gradOutput)
  if not self.gradInput then
    return
  end
  local dim = self:_getPositiveDimension(input)
  if type(gradOutput) ~= 'table' or #gradOutput < input:size(dim) then
    expected(self, gradOutput, 'a table of %d gradients', input:size(dim))
  end
  self.gradInput:resizeAs(input)
  for i = 1, input:size(dim) do
    if input:dim() > 1 then
      self.gradInput:select(dim, i):copy(gradOutput[i])
    else
      self.gradInput[i] = gradOutput[i]
    end
  end
  return self.gradInput
end
