-- nn.Linear(inputSize, outputSize [, bias])
-- y = weight * x + bias, for a vector x or for each row of a batch x inputSize matrix. The weight
-- is outputSize x inputSize. With `bias` false there is no bias.
require('nn.Module')
local learnt = require('nn.learnt')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local Linear, parent = torch.class('nn.Linear', 'nn.Module')
support.buffers(Linear, 'addBuffer')

function Linear:__init(inputSize, outputSize, bias)
  parent.__init(self)
  if not (tonumber(inputSize) and tonumber(outputSize)) then
    raise('nn.Linear: expected two sizes, got %s and %s', tostring(inputSize), tostring(outputSize))
  end
  learnt.create(self, 'weight', outputSize, inputSize)
  if bias ~= false then
    learnt.create(self, 'bias', outputSize)
  end
  self:reset()
end

function Linear:noBias()
  self.bias, self.gradBias = nil, nil
  return self
end

function Linear:reset(stdv)
  return learnt.draw(self, stdv, self.weight:size(2))
end

-- A one for each sample. The kernels do without it, but subclasses read it.
function Linear:updateAddBuffer(input)
  self.addBuffer = self.addBuffer or input.new()
  if self.addBuffer:nElement() ~= input:size(1) then
    self.addBuffer:resize(input:size(1)):fill(1)
  end
end

function Linear:updateOutput(input)
  support.require_features(self, input, self.weight:size(2))
  self.weight.THNN.Linear_updateOutput(input, self.output, self.weight, self.bias, nil)
  if input:dim() == 2 then
    self:updateAddBuffer(input)
  end
  return self.output
end

function Linear:updateGradInput(input, gradOutput)
  if self.gradInput then
    self.weight.THNN.Linear_updateGradInput(input, gradOutput, self.gradInput, self.weight)
    return self.gradInput
  end
end

function Linear:accGradParameters(input, gradOutput, scale)
  local accumulate = self.weight.THNN.Linear_accGradParameters
  accumulate(
    input,
    gradOutput,
    nil,
    nil,
    self.bias,
    self.gradWeight,
    self.gradBias,
    nil,
    scale or 1
  )
end

Linear.sharedAccUpdateGradParameters = parent.defaultAccUpdateGradParameters

function Linear:__tostring__()
  return learnt.title(self, '(%d -> %d)', self.weight:size(2), self.weight:size(1))
end
