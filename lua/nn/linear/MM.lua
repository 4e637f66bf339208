-- nn.MM([transA, transB])
-- The product of a table of two matrices, or of two batches of matrices. Either may be transposed
-- first.
require('nn.Module')
local expected = require('nn.failure').expected
local products = require('nn.linear.products')
local support = require('nn.support')

local transposed, multiply = products.transposed, products.multiply

local MM, parent = torch.class('nn.MM', 'nn.Module')

function MM:__init(transA, transB)
  parent.__init(self)
  self.transA, self.transB = transA or false, transB or false
  self.gradInput = { torch.Tensor(), torch.Tensor() }
end

local function operands(self, input)
  support.require_table(self, input, 2)
  local a, b = input[1], input[2]
  if a:dim() ~= b:dim() or a:dim() < 2 or a:dim() > 3 then
    expected(self, input, 'two 2D or two 3D tensors')
  end
  a, b = transposed(a, self.transA), transposed(b, self.transB)
  if not products.agree(a, b) then
    expected(self, input, 'sizes that can be multiplied')
  end
  return a, b
end

function MM:updateOutput(input)
  local a, b = operands(self, input)
  multiply(self.output:resize(support.resized(a, a:dim(), b:size(b:dim()))), a, b)
  return self.output
end

function MM:updateGradInput(input, gradOutput)
  local a, b = operands(self, input)
  local gradInput = support.gradients_like(self, input, 2)
  multiply(transposed(gradInput[1], self.transA), gradOutput, transposed(b, true))
  multiply(transposed(gradInput[2], self.transB), transposed(a, true), gradOutput)
  return gradInput
end
