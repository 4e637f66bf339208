-- nn.MultiCriterion()
-- A weighted sum of criteria, each given the same input and target: add(criterion [, weight = 1]).
require('nn.Criterion')
local raise = require('luatorch.errors').raise

local MultiCriterion, parent = torch.class('nn.MultiCriterion', 'nn.Criterion')

function MultiCriterion:__init()
  parent.__init(self)
  self.criterions = {}
  self.weights = torch.DoubleStorage()
end

function MultiCriterion:add(criterion, weight)
  if not criterion then
    raise('no criterion provided')
  end
  table.insert(self.criterions, criterion)
  self.weights:resize(#self.criterions)[#self.criterions] = weight or 1
  return self
end

function MultiCriterion:updateOutput(input, target)
  self.output = 0
  for i, criterion in ipairs(self.criterions) do
    self.output = self.output + self.weights[i] * criterion:updateOutput(input, target)
  end
  return self.output
end

function MultiCriterion:updateGradInput(input, target)
  self.gradInput = nn.utils.recursiveFill((nn.utils.recursiveResizeAs(self.gradInput, input)), 0)
  for i, criterion in ipairs(self.criterions) do
    nn.utils.recursiveAdd(self.gradInput, self.weights[i], criterion:updateGradInput(input, target))
  end
  return self.gradInput
end
