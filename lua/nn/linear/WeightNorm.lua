-- nn.WeightNorm(module [, outputDim])
-- Makes any layer learn the length `g` and the direction `v` of each slice of its weight along
-- `outputDim`, by default 1. It draws a new `v` and zeroes the bias.
require('nn.Decorator')
local expected = require('nn.failure').expected
local weight_norm = require('nn.linear.weight_norm')

-- Added to the squared length of a slice.
local EPSILON = 1e-4

local WeightNorm, parent = torch.class('nn.WeightNorm', 'nn.Decorator')

function WeightNorm:__init(module, outputDim)
  parent.__init(self, module)
  if not module.weight then
    expected(self, module, 'a module with a weight')
  end
  self.weight, self.gradWeight = module.weight, module.gradWeight
  self.bias, self.gradBias = module.bias, module.gradBias
  self.outputDim = outputDim or 1
  self.weightSize = self.weight:size()
  self.viewOut = self:permuteIn(self.weight):size()
  local outputs = self.viewOut[1]
  self.otherDims = self.weight:nElement() / outputs
  self.viewIn = torch.LongStorage({ outputs, self.otherDims })
  local new = self.weight.new
  self.v, self.gradV = new(self.viewIn), new(self.viewIn):zero()
  self.g, self.gradG = new(outputs, 1), new(outputs):zero()
  -- Torch7 expects these two in a saved model.
  self._norm, self._scale = new(outputs):zero(), new(outputs):zero()
  self:resetInit()
end

-- A view of a weight with its output dimension first. The swap is its own inverse.
function WeightNorm:permuteIn(tensor)
  return tensor:transpose(1, self.outputDim)
end

WeightNorm.permuteOut = WeightNorm.permuteIn

function WeightNorm:resetInit(inputSize)
  self.v:normal(0, math.sqrt(2 / (inputSize or self.otherDims)))
  self.g:copy(self.v:norm(2, 2))
  if self.bias then
    self.bias:zero()
  end
end

local function norms(self)
  return torch.cmul(self.v, self.v):sum(2):add(EPSILON):sqrt()
end

function WeightNorm:updateWeight()
  local weight = WeightNorm.permuteIn(self, self.modules[1].weight)
  weight:copy(weight_norm.compose(nil, self, norms(self)))
end

-- Torch7 computes the weight only while training.
function WeightNorm:evaluate()
  self:updateWeight()
  parent.evaluate(self)
end

function WeightNorm:updateOutput(input)
  self:updateWeight()
  return parent.updateOutput(self, input)
end

function WeightNorm:accGradParameters(input, gradOutput, scale)
  local gradWeight = self.modules[1].gradWeight:zero()
  parent.accGradParameters(self, input, gradOutput, scale)
  self.gradG:resizeAs(self.g)
  weight_norm.accumulate(self, self:permuteIn(gradWeight), norms(self))
end

WeightNorm.parameters = weight_norm.parameters
WeightNorm.zeroGradParameters = nn.Module.zeroGradParameters
WeightNorm.updateParameters = nn.Module.updateParameters
WeightNorm.accUpdateGradParameters = nn.Module.sharedAccUpdateGradParameters
WeightNorm.sharedAccUpdateGradParameters = nn.Module.sharedAccUpdateGradParameters

function WeightNorm:share(other, ...)
  return parent.share(nn.Module.share(self, other, ...), other, ...)
end

-- The weight follows from v and g, so a file leaves it and its gradient out.
function WeightNorm:write(file)
  local module = self.modules[1]
  local weight, gradWeight = module.weight, module.gradWeight
  self.weight, self.gradWeight, module.weight, module.gradWeight = nil, nil, nil, nil
  local ok, problem = pcall(parent.write, self, file)
  self.weight, self.gradWeight = weight, gradWeight
  module.weight, module.gradWeight = weight, gradWeight
  if not ok then
    error(problem, 0)
  end
end

local function has_sound_fields(self, module)
  local v, size = self.v, self.weightSize
  if
    not (torch.isTensor(v) and torch.isTensor(self.g) and torch.type(size) == 'torch.LongStorage')
  then
    return false
  end
  local count = 1
  for i = 1, #size do
    count = count * size[i]
  end
  local fits = count > 0 and count == v:nElement() and count <= v:storage():size()
  return fits and (not module.weight or torch.isTensor(module.weight))
end

-- A file's fields may hold functions, and none may run: so no method is looked up on one unchecked.
function WeightNorm:read(file)
  parent.read(self, file)
  local module = self.modules[1]
  if not has_sound_fields(self, module) then
    error('an nn.WeightNorm has damaged weights', 0)
  end
  module.weight = module.weight or self.v.new(self.weightSize)
  module.gradWeight = module.gradWeight or self.v.new(self.weightSize):zero()
  self.weight, self.gradWeight = module.weight, module.gradWeight
  WeightNorm.updateWeight(self)
end
