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

-- What the criterion compares: the results of the modules' last pass, where there are modules.
local function operands(self, input, target)
  return self.input or input, self.target or target
end

local function through(module, value)
  return module and module:forward(value)
end

function ModuleCriterion:updateOutput(input, target)
  self.input, self.target = through(self.inputModule, input), through(self.targetModule, target)
  self.output = self.criterion:forward(operands(self, input, target))
  return self.output
end

function ModuleCriterion:updateGradInput(input, target)
  local module, gradient = self.inputModule, self.criterion:backward(operands(self, input, target))
  self.gradInput = module and module:backward(input, gradient) or gradient
  return self.gradInput
end

function ModuleCriterion:type(name, cache)
  local targetModule = self.targetModule
  self.targetModule = self.castTarget and targetModule or nil
  parent.type(self, name, cache)
  self.targetModule = targetModule
  return self
end
