-- nn.DotProduct()
-- The dot product of a table of two vectors, or of each pair of rows of two matrices.
require('nn.Module')
local support = require('nn.support')
local vectors = require('nn.distance.vectors')

local DotProduct, parent = torch.class('nn.DotProduct', 'nn.Module')

function DotProduct:__init()
  parent.__init(self)
  self.gradInput = { torch.Tensor(), torch.Tensor() }
end

function DotProduct:updateOutput(input)
  return vectors.set_output(self, vectors.dots(vectors.operands(self, input)))
end

function DotProduct:updateGradInput(input, gradOutput)
  local factors = vectors.along(gradOutput, (vectors.operands(self, input)))
  for i, gradient in ipairs(support.gradients_like(self, input, 2)) do
    gradient:cmul(input[3 - i], factors):resizeAs(input[i])
  end
  return self.gradInput
end
