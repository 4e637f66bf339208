-- nn.Cosine(inputSize, outputSize)
-- y[j] is the cosine of the angle between x and row j of the weight, for a vector x or for each row
-- of a matrix.
require('nn.Module')
local support = require('nn.support')

local rows = support.rows

local EPSILON = 1e-12

local Cosine, parent = torch.class('nn.Cosine', 'nn.Module')

function Cosine:__init(inputSize, outputSize)
  parent.__init(self)
  self.weight = torch.Tensor(outputSize, inputSize)
  self.gradWeight = torch.zeros(outputSize, inputSize)
  self:reset()
end

function Cosine:reset(stdv)
  local bound = support.bound(stdv, self.weight:size(1))
  self.weight:uniform(-bound, bound)
end

-- The rows scaled to length 1, and their lengths.
local function directions(matrix)
  local lengths = matrix:norm(2, 2):add(EPSILON):expandAs(matrix)
  return torch.cdiv(matrix, lengths), lengths
end

-- The gradient for the rows of `own`, given that of their cosines with the rows of `other`.
local function gradient(own, other, gradCosines)
  local unit, lengths = directions(own)
  local gradUnit = torch.mm(gradCosines, (directions(other)))
  return gradUnit:addcmul(-1, unit, torch.cmul(gradUnit, unit):sum(2):expandAs(unit)):cdiv(lengths)
end

function Cosine:updateOutput(input)
  support.require_features(self, input, self.weight:size(2))
  self.output:resize(support.resized(input, input:dim(), self.weight:size(1)))
  return self.output:copy(torch.mm(directions(rows(input)), directions(self.weight):t()))
end

function Cosine:updateGradInput(input, gradOutput)
  if self.gradInput then
    return self.gradInput:resizeAs(input):copy(gradient(rows(input), self.weight, rows(gradOutput)))
  end
end

function Cosine:accGradParameters(input, gradOutput, scale)
  self.gradWeight:add(scale or 1, gradient(self.weight, rows(input), rows(gradOutput):t()))
end
