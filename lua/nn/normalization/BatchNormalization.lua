-- nn.BatchNormalization(nFeatures [, eps = 1e-5 [, momentum = 0.1 [, affine = true]]])
-- (x - mean) / sqrt(variance + eps) * weight + bias for each feature of NxC. Training uses the
-- statistics of the batch, and blends them into `running_mean` and `running_var` by `momentum`.
-- Evaluation uses those, as does training when each feature has only one value.
require('nn.Module')
local learnt = require('nn.learnt')
local passes = require('nn.passes')
local planes = require('nn.planes')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local BatchNormalization, parent = torch.class('nn.BatchNormalization', 'nn.Module')
-- All but the first two come with models saved by Torch7.
support.buffers(
  BatchNormalization,
  'save_mean',
  'save_std',
  '_input',
  '_gradOutput',
  'buffer',
  'buffer2',
  'centered',
  'std',
  'normalized'
)

BatchNormalization.__version = 2
BatchNormalization.nDim = 2

-- The running statistics start as those of a standard normal distribution.
local function forget(self)
  self.running_mean:zero()
  self.running_var:fill(1)
end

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
  self.running_mean, self.running_var = torch.Tensor(nFeatures), torch.Tensor(nFeatures)
  forget(self)
  if self.affine then
    learnt.create(self, 'weight', nFeatures)
    learnt.create(self, 'bias', nFeatures)
    self:reset()
  end
end

-- Some programs remove one of the two parameters.
function BatchNormalization:reset()
  forget(self)
  for name, fill in pairs({ weight = 'uniform', bias = 'zero' }) do
    if self[name] then
      self[name][fill](self[name])
    end
  end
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

-- The arguments that end both kernels' lists. `factor` is the momentum or the gradient's scale.
local function statistics(m, train, factor)
  return m.running_mean, m.running_var, m.save_mean, m.save_std, train, factor, m.eps
end

function BatchNormalization:updateOutput(input)
  local kernel = passes.kernels(self, input).BatchNormalization_updateOutput
  local batch, train = as_batch(self, input)
  self.save_mean = self.save_mean or self.running_mean.new()
  self.save_std = self.save_std or self.running_mean.new()
  kernel(batch, self.output, self.weight, self.bias, statistics(self, train, self.momentum))
  if train then
    self._batchesTracked = (self._batchesTracked or 0) + 1 -- for stateDict
  end
  return self.output
end

-- All three gradients come from the same two sums, so each method is one call of one kernel, which
-- computes those that it is given room for.
local function backward_pass(of_input, of_parameters)
  return function(self, input, gradOutput, scale)
    local kernel = planes.backward_kernels(self, input, gradOutput).BatchNormalization_backward
    local batch, train = as_batch(self, input)
    if not (self.save_mean and self.save_std) then
      raise('must call :updateOutput() first')
    end
    local dx = of_input and self.gradInput or nil
    local dw, db = of_parameters and self.gradWeight or nil, of_parameters and self.gradBias or nil
    kernel(batch, gradOutput, dx, dw, db, self.weight, statistics(self, train, scale or 1))
    return self.gradInput
  end
end

BatchNormalization.backward = backward_pass(true, true)
BatchNormalization.updateGradInput = backward_pass(true, false)
BatchNormalization.accGradParameters = backward_pass(false, true)

function BatchNormalization:__tostring__()
  return ('%s (%dD) (%d)'):format(torch.type(self), self.nDim, self.running_mean:nElement())
end
