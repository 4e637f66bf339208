-- nn.ParallelCriterion([repeatTarget])
-- A weighted sum of criteria: add(criterion [, weight = 1]). Criterion i gets input[i] and target[i],
-- or with `repeatTarget` the whole target.
require('nn.Criterion')
local raise = require('luatorch.errors').raise
local weighted = require('nn.criterion.weighted')

local ParallelCriterion, parent = torch.class('nn.ParallelCriterion', 'nn.Criterion')

function ParallelCriterion:__init(repeatTarget)
  parent.__init(self)
  self.repeatTarget, self.criterions, self.weights, self.gradInput = repeatTarget, {}, {}, {}
end

local function own_operands(self, i, input, target)
  if not (input and input[i] and target) then
    raise('nn.ParallelCriterion expects an input and a target for criterion %d', i)
  end
  return input[i], self.repeatTarget and target or target[i]
end

local function own_part(gradient, i)
  return gradient[i]
end

weighted(ParallelCriterion, own_operands, own_part)
