-- nn.ModuleFromCriterion(criterion)
-- A criterion as a module, for graphs: {input, target} becomes a vector of one element, the loss.
-- The gradient of the target is 0.
require('nn.Module')

local ModuleFromCriterion, parent = torch.class('nn.ModuleFromCriterion', 'nn.Module')

function ModuleFromCriterion:__init(criterion)
  parent.__init(self)
  self.criterion = criterion
  self.output:resize(1):zero()
  self.gradInput = { torch.Tensor(), torch.Tensor() }
end

function ModuleFromCriterion:updateOutput(input)
  return self.output:resize(1):fill((self.criterion:updateOutput(input[1], input[2])))
end

local function zeros_like(buffer, value)
  if type(value) == 'number' then
    return 0
  elseif torch.type(buffer) ~= torch.type(value) then
    buffer = nil
  end
  return nn.utils.recursiveFill(nn.utils.recursiveResizeAs(buffer, value), 0)
end

function ModuleFromCriterion:updateGradInput(input, gradOutput)
  local gradient = self.criterion:updateGradInput(input[1], input[2])
  for i = 1, 2 do
    self.gradInput[i] = zeros_like(self.gradInput[i], input[i])
  end
  nn.utils.recursiveAdd(self.gradInput[1], gradOutput[1], gradient)
  return self.gradInput
end
