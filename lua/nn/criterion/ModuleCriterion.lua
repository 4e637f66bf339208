-- nn.ModuleCriterion(criterion [, inputModule [, targetModule [, castTarget = true]]])
-- A criterion whose input and target first pass through modules, which should have no parameters.
-- `castTarget` says whether a change of type reaches the target module.
require('nn.Criterion')

local ModuleCriterion, parent = torch.class('nn.ModuleCriterion', 'nn.Criterion')

function ModuleCriterion:__init(criterion, inputModule, targetModule, castTarget)
  self.criterion = criterion
  self.inputModule = inputModule
  self.targetModule = targetModule
  self.castTarget = castTarget == nil or castTarget
end

function ModuleCriterion:updateOutput(input, target)
  self.input = self.inputModule and self.inputModule:forward(input)
  self.target = self.targetModule and self.targetModule:forward(target)
  self.output = self.criterion:forward(self.input or input, self.target or target)
  return self.output
end

function ModuleCriterion:updateGradInput(input, target)
  local gradient = self.criterion:backward(self.input or input, self.target or target)
  self.gradInput = self.inputModule and self.inputModule:backward(input, gradient) or gradient
  return self.gradInput
end

function ModuleCriterion:type(name, cache)
  local targetModule = self.targetModule
  self.targetModule = self.castTarget and targetModule or nil
  parent.type(self, name, cache)
  self.targetModule = targetModule
  return self
end
