-- nn.ParallelCriterion([repeatTarget])
-- A weighted sum of criteria: add(criterion [, weight = 1]). Criterion i gets input[i] and target[i],
-- or with `repeatTarget` the whole target.
require('nn.Criterion')
local raise = require('luatorch.errors').raise

local ParallelCriterion, parent = torch.class('nn.ParallelCriterion', 'nn.Criterion')

function ParallelCriterion:__init(repeatTarget)
  parent.__init(self)
  self.repeatTarget, self.criterions, self.weights, self.gradInput = repeatTarget, {}, {}, {}
end

function ParallelCriterion:add(criterion, weight)
  if not criterion then
    raise('no criterion provided')
  end
  local slot = #self.criterions + 1
  self.criterions[slot], self.weights[slot] = criterion, weight or 1
  return self
end

local function arguments(self, i, input, target)
  if not (input and input[i] and target) then
    raise('nn.ParallelCriterion expects an input and a target for criterion %d', i)
  end
  return input[i], self.repeatTarget and target or target[i]
end

function ParallelCriterion:updateOutput(input, target)
  self.output = 0
  for i, criterion in ipairs(self.criterions) do
    local loss = criterion:updateOutput(arguments(self, i, input, target))
    self.output = self.output + self.weights[i] * loss
  end
  return self.output
end

function ParallelCriterion:updateGradInput(input, target)
  self.gradInput = nn.utils.recursiveResizeAs(self.gradInput, input)
  nn.utils.recursiveFill(self.gradInput, 0)
  for i, criterion in ipairs(self.criterions) do
    local gradient = criterion:updateGradInput(arguments(self, i, input, target))
    nn.utils.recursiveAdd(self.gradInput[i], self.weights[i], gradient)
  end
  return self.gradInput
end
