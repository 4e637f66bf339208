-- nn.LinearWeightNorm(inputSize, outputSize [, bias, eps])
-- A Linear layer that learns the length `g` and the direction `v` of each row of its weight:
-- weight[i] = g[i] * v[i] / |v[i]|. fromLinear(linear) and toLinear() convert.
require('nn.Linear')
local support = require('nn.support')
local weight_norm = require('nn.linear.weight_norm')

local LinearWeightNorm, parent = torch.class('nn.LinearWeightNorm', 'nn.Linear')

function LinearWeightNorm:__init(inputSize, outputSize, bias, eps)
  nn.Module.__init(self)
  self.inputSize, self.outputSize, self.eps = inputSize, outputSize, eps or 1e-16
  self.weight = torch.Tensor(outputSize, inputSize)
  self.v, self.gradV = torch.zeros(outputSize, inputSize), torch.zeros(outputSize, inputSize)
  self.g, self.gradG = torch.zeros(outputSize, 1), torch.zeros(outputSize, 1)
  self.norm, self.scale = torch.zeros(outputSize, 1), torch.zeros(outputSize, 1)
  if bias ~= false then
    self.bias, self.gradBias = torch.zeros(outputSize), torch.zeros(outputSize)
  end
  self:reset()
end

local function norms(self, matrix)
  return matrix:norm(2, 2):cmax(self.eps)
end

function LinearWeightNorm:initFromWeight(weight)
  weight = weight or self.weight
  self.g:copy(norms(self, weight))
  self.v:copy(weight)
  return self
end

function LinearWeightNorm:reset(stdv)
  self.weight:resizeAs(self.v)
  parent.reset(self, stdv)
  self:initFromWeight()
end

function LinearWeightNorm.fromLinear(linear)
  local weight = linear.weight
  local module = nn.LinearWeightNorm(weight:size(2), weight:size(1), linear.bias ~= nil)
  module:type(weight:type()):initFromWeight(weight):updateWeightMatrix()
  if linear.bias then
    module.bias:copy(linear.bias)
  end
  return module
end

function LinearWeightNorm:toLinear()
  self:updateWeightMatrix()
  local linear = nn.Linear(self.inputSize, self.outputSize, self.bias ~= nil):type(self.v:type())
  linear.weight:copy(self.weight)
  if self.bias then
    linear.bias:copy(self.bias)
  end
  return linear
end

LinearWeightNorm.parameters = weight_norm.parameters

function LinearWeightNorm:updateWeightMatrix()
  weight_norm.compose(self.weight, self, norms(self, self.v))
end

-- Torch7 computes the weight only while training, so a saved model must hold the current one.
function LinearWeightNorm:evaluate()
  self:updateWeightMatrix()
  parent.evaluate(self)
end

function LinearWeightNorm:updateOutput(input)
  self:updateWeightMatrix()
  return parent.updateOutput(self, input)
end

function LinearWeightNorm:accGradParameters(input, gradOutput, scale)
  local gradWeight = self.v.new():resizeAs(self.v):zero()
  local accumulate = self.v.THNN.Linear_accGradParameters
  accumulate(input, gradOutput, nil, nil, self.bias, gradWeight, self.gradBias, nil, scale or 1)
  weight_norm.accumulate(self, gradWeight, norms(self, self.v))
end

LinearWeightNorm.defaultAccUpdateGradParameters = nn.Module.sharedAccUpdateGradParameters
LinearWeightNorm.sharedAccUpdateGradParameters = nn.Module.sharedAccUpdateGradParameters

function LinearWeightNorm:clearState()
  support.release(self, 'weight', 'norm', 'scale')
  return parent.clearState(self)
end

function LinearWeightNorm:__tostring__()
  local sizes = ('(%d -> %d)'):format(self.inputSize, self.outputSize)
  return torch.type(self) .. sizes .. (self.bias and '' or ' without bias')
end
