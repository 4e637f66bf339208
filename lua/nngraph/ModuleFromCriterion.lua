-- nn.ModuleFromCriterion(criterion)
-- Given {prediction, target}, outputs the loss as a tensor of one element. The
-- target's gradient is zero.
local nested = require('nn.nested')
local support = require('nn.support')

local ModuleFromCriterion = torch.class('nn.ModuleFromCriterion', 'nn.Module')

function ModuleFromCriterion:__init(criterion)
  self.criterion, self.output, self.gradInput =
    criterion, torch.Tensor(1), { torch.Tensor(), torch.Tensor() }
end

function ModuleFromCriterion:updateOutput(input)
  support.require_table(self, input, 2)
  return self.output:resize(1):fill(self.criterion:updateOutput(input[1], input[2]))
end

local function scale(value, factor)
  if torch.isTensor(value) then
    value:mul(factor)
  else
    for _, item in pairs(value) do
      scale(item, factor)
    end
  end
end

function ModuleFromCriterion:updateGradInput(input, gradOutput)
  local gradInput = self.gradInput
  gradInput[1] = nested.copy(gradInput[1], self.criterion:updateGradInput(input[1], input[2]))
  scale(gradInput[1], gradOutput[1])
  gradInput[2] = nested.zeros(gradInput[2], input[2]) or self.output.new(1):zero()
  return gradInput
end
