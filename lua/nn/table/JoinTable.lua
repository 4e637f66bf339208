-- nn.JoinTable(dimension [, nInputDims])
-- Concatenates a table of tensors along a dimension. A negative one counts from the end; tensors
-- with nInputDims + 1 dimensions are batches.
require('nn.Module')
local joining = require('nn.table.joining')
local support = require('nn.support')

local JoinTable, parent = torch.class('nn.JoinTable', 'nn.Module')

function JoinTable:__init(dimension, nInputDims)
  parent.__init(self)
  self.dimension, self.nInputDims = dimension, nInputDims
  self.size, self.gradInput = torch.LongStorage(), {}
end

JoinTable._getPositiveDimension = support.positive_dimension

function JoinTable:updateOutput(input)
  support.require_table(self, input)
  return joining.join(self, input, self:_getPositiveDimension(input))
end

function JoinTable:updateGradInput(input, gradOutput)
  local dim, offset = self:_getPositiveDimension(input), 1
  local gradInput = support.gradients_like(self, input)
  for i = 1, #input do
    local length = input[i]:size(dim)
    gradInput[i]:copy(gradOutput:narrow(dim, offset, length))
    offset = offset + length
  end
  return gradInput
end
