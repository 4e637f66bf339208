-- nn.BatchNormalization(nFeatures [, eps = 1e-5 [, momentum = 0.1 [, affine = true]]])
-- (x - mean) / sqrt(variance + eps) * weight + bias for each feature of NxC. Training uses the
-- statistics of the batch, and blends them into `running_mean` and `running_var` by `momentum`.
-- Evaluation uses those, as does training when each feature has only one value.
require('nn.Module')
local passes = require('nn.passes')
local raise = require('luatorch.errors').raise

local BatchNormalization, parent = torch.class('nn.BatchNormalization', 'nn.Module')

BatchNormalization.__version = 2
BatchNormalization.nDim = 2

function BatchNormalization:__init(nFeatures, eps, momentum, affine)
  parent.__init(self)
  if type(nFeatures) ~= 'number' or nFeatures < 1 then
    raise('Missing argument #1: dimensionality of input, a positive number (got %s)', nFeatures)
  elseif affine ~= nil and type(affine) ~= 'boolean' then
    raise('affine has to be true/false, got %s', type(affine))
  end
  self.affine = affine ~= false
  self.eps = eps or 1e-5
  self.momentum = momentum or 0.1
  self.train = true
  self.running_mean = torch.Tensor(nFeatures):zero()
  self.running_var = torch.Tensor(nFeatures):fill(1)
  if self.affine then
    for _, name in ipairs({ 'weight', 'bias', 'gradWeight', 'gradBias' }) do
      self[name] = torch.Tensor(nFeatures):zero()
    end
    self:reset()
  end
end

function BatchNormalization:reset()
  if self.weight then
    self.weight:uniform()
  end
  if self.bias then
    self.bias:zero()
  end
  self.running_mean:zero()
  self.running_var:fill(1)
end

function BatchNormalization:checkInputDim(input)
  local dims = input:dim()
  if dims ~= self.nDim and (dims ~= self.nDim - 1 or self.train ~= false) then
    raise('only mini-batch supported (%dD tensor), got %dD tensor instead', self.nDim, dims)
  end
  local features, expected = input:size(dims == self.nDim and 2 or 1), self.running_mean:nElement()
  if features ~= expected then
    raise('got %d-feature tensor, expected %d', features, expected)
  end
end

-- The input as a batch, and whether to use its own statistics.
local function as_batch(self, input)
  self:checkInputDim(input)
  if input:dim() < self.nDim then
    return nn.utils.addSingletonDimension(input), false
  end
  return input, self.train and input:nElement() > input:size(2) or false
end

function BatchNormalization:updateOutput(input)
  local kernels = passes.kernels(self, input)
  local batch, train = as_batch(self, input)
  self.save_mean = self.save_mean or self.running_mean.new()
  self.save_std = self.save_std or self.running_mean.new()
  kernels.BatchNormalization_updateOutput(
    batch,
    self.output,
    self.weight,
    self.bias,
    self.running_mean,
    self.running_var,
    self.save_mean,
    self.save_std,
    train,
    self.momentum,
    self.eps
  )
  if train then
    self._batchesTracked = (self._batchesTracked or 0) + 1 -- for stateDict
  end
  return self.output
end

local function backward(self, input, gradOutput, scale, gradInput, gradWeight, gradBias)
  local kernels = passes.kernels(self, input)
  local batch, train = as_batch(self, input)
  if not (self.save_mean and self.save_std) then
    raise('must call :updateOutput() first')
  end
  kernels.BatchNormalization_backward(
    batch,
    passes.tensor(self, gradOutput, 'gradOutput'),
    gradInput,
    gradWeight,
    gradBias,
    self.weight,
    self.running_mean,
    self.running_var,
    self.save_mean,
    self.save_std,
    train,
    scale or 1,
    self.eps
  )
  return self.gradInput
end

-- One kernel call, since all three gradients come from the same two sums.
function BatchNormalization:backward(input, gradOutput, scale)
  return backward(self, input, gradOutput, scale, self.gradInput, self.gradWeight, self.gradBias)
end

function BatchNormalization:updateGradInput(input, gradOutput)
  return backward(self, input, gradOutput, 1, self.gradInput)
end

function BatchNormalization:accGradParameters(input, gradOutput, scale)
  return backward(self, input, gradOutput, scale, nil, self.gradWeight, self.gradBias)
end

function BatchNormalization:clearState()
  nn.utils.clear(self, 'save_mean', 'save_std', '_input', '_gradOutput')
  nn.utils.clear(self, 'buffer', 'buffer2', 'centered', 'std', 'normalized') -- of old files
  return parent.clearState(self)
end

function BatchNormalization:__tostring__()
  return ('%s (%dD) (%d)'):format(torch.type(self), self.nDim, self.running_mean:nElement())
end
