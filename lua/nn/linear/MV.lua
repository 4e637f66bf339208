-- nn.MV([trans])
-- The product of a table of a matrix and a vector, or of a batch of each. The matrix may be
-- transposed first.
require('nn.Module')
local expected = require('nn.failure').expected
local products = require('nn.linear.products')
local support = require('nn.support')

local transposed, multiply = products.transposed, products.multiply

local MV, parent = torch.class('nn.MV', 'nn.Module')

function MV:__init(trans)
  parent.__init(self)
  self.trans = trans or false
  self.gradInput = { torch.Tensor(), torch.Tensor() }
end

local function column(vector)
  return vector:unfold(vector:dim(), 1, 1)
end

local function operands(self, input)
  support.require_table(self, input, 2)
  local matrix, vector = input[1], input[2]
  if matrix:dim() ~= vector:dim() + 1 or matrix:dim() < 2 or matrix:dim() > 3 then
    expected(self, input, 'a 2D and a 1D tensor, or a 3D and a 2D one')
  end
  matrix, vector = transposed(matrix, self.trans), column(vector)
  if not products.agree(matrix, vector) then
    expected(self, input, 'sizes that can be multiplied')
  end
  return matrix, vector
end

function MV:updateOutput(input)
  local matrix, vector = operands(self, input)
  local last = input[2]:dim()
  self.output:resize(support.resized(input[2], last, matrix:size(last)))
  multiply(column(self.output), matrix, vector)
  return self.output
end

function MV:updateGradInput(input, gradOutput)
  local matrix, vector = operands(self, input)
  local gradInput = support.gradients_like(self, input, 2)
  multiply(transposed(gradInput[1], self.trans), column(gradOutput), transposed(vector, true))
  multiply(column(gradInput[2]), transposed(matrix, true), column(gradOutput))
  return gradInput
end

-- Torch7 needs both gradients in a saved model.
function MV:clearState()
  parent.clearState(self).gradInput = { self.output.new(), self.output.new() }
  return self
end
