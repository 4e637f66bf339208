-- nn.PairwiseDistance([p])
-- The p-norm, by default 2, of the difference between a table of two vectors, or each pair of rows
-- of two matrices.
require('nn.Module')
local support = require('nn.support')
local vectors = require('nn.distance.vectors')

-- Added to a distance before dividing by it.
local EPSILON = 1e-6

local PairwiseDistance, parent = torch.class('nn.PairwiseDistance', 'nn.Module')

function PairwiseDistance:__init(p)
  parent.__init(self)
  self.norm, self.gradInput, self.diff = p or 2, {}, torch.Tensor()
end

local function difference(self, input)
  local a, b = vectors.operands(self, input)
  self.diff = (self.diff or a.new()):add(a, -1, b)
  return self.diff
end

function PairwiseDistance:updateOutput(input)
  return vectors.set_output(self, difference(self, input):norm(self.norm, 2))
end

function PairwiseDistance:updateGradInput(input, gradOutput)
  local diff, p = difference(self, input), self.norm
  local gradInput = support.gradients_like(self, input, 2)
  -- As in Torch7, a difference of 0 counts as positive.
  gradInput[1]:copy(diff:ge(0)):mul(2):add(-1)
  if p ~= 1 then
    local distances = diff:norm(p, 2):add(EPSILON)
    gradInput[1]:cmul(diff:abs():cdiv(distances:expandAs(diff)):pow(p - 1))
  end
  gradInput[1]:cmul(vectors.along(gradOutput, diff))
  gradInput[2]:copy(gradInput[1]):neg()
  return gradInput
end

function PairwiseDistance:clearState()
  return parent.clearState(nn.utils.clear(self, 'diff'))
end
