-- nn.MultiCriterion()
-- A weighted sum of criteria, each given the same input and target: add(criterion [, weight = 1]).
require('nn.Criterion')
local weighted = require('nn.criterion.weighted')

local MultiCriterion, parent = torch.class('nn.MultiCriterion', 'nn.Criterion')

function MultiCriterion:__init()
  parent.__init(self)
  self.criterions = {}
  self.weights = torch.DoubleStorage()
end

local function same_operands(_, _, input, target)
  return input, target
end

local function whole(gradient)
  return gradient
end

weighted(MultiCriterion, same_operands, whole)
