-- nn.CosineDistance()
-- The cosine of the angle between a table of two vectors, or each pair of rows of two matrices.
require('nn.Module')
local support = require('nn.support')
local vectors = require('nn.distance.vectors')

local along, dots = vectors.along, vectors.dots

local EPSILON = 1e-12

local CosineDistance, parent = torch.class('nn.CosineDistance', 'nn.Module')

function CosineDistance:__init()
  parent.__init(self)
  self.gradInput = { torch.Tensor(), torch.Tensor() }
end

-- The rows' squared lengths, and the product of their lengths.
local function lengths(a, b)
  local squares = { dots(a, a):add(EPSILON), dots(b, b):add(EPSILON) }
  return squares, torch.sqrt(squares[1]):cmul(torch.sqrt(squares[2]))
end

function CosineDistance:updateOutput(input)
  local a, b = vectors.operands(self, input)
  return vectors.set_output(self, dots(a, b):cdiv(select(2, lengths(a, b))))
end

function CosineDistance:updateGradInput(input, gradOutput)
  local a, b = vectors.operands(self, input)
  local products, squares, divisors = dots(a, b), lengths(a, b)
  local factors = along(torch.cdiv(gradOutput, divisors), a)
  for i, gradient in ipairs(support.gradients_like(self, input, 2)) do
    local projections = along(torch.cdiv(products, squares[i]), a)
    gradient:copy(input[3 - i]):addcmul(-1, input[i], projections):cmul(factors)
  end
  return self.gradInput
end
