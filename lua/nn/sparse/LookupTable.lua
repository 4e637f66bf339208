-- nn.LookupTable(nIndex, size [, paddingValue = 0 [, maxNorm [, normType = 2]]])
-- Row i of `weight` for each index i: N becomes N x size, and MxN becomes M x N x size. The row
-- `paddingValue` gets no gradient. With `maxNorm`, forward first shrinks the rows that it reads.
require('nn.Module')
local learnt = require('nn.learnt')
local nested = require('nn.nested')
local passes = require('nn.passes')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local LookupTable, parent = torch.class('nn.LookupTable', 'nn.Module')
support.buffers(LookupTable, '_count', '_input', '_gradOutput')

LookupTable.__version = 4

function LookupTable:__init(nIndex, size, paddingValue, maxNorm, normType)
  parent.__init(self)
  learnt.create(self, 'weight', nIndex, size)
  self.paddingValue = paddingValue or 0
  self.maxNorm = maxNorm
  self.normType = normType
  self:reset()
end

function LookupTable:reset(stdv)
  self.weight:normal(0, stdv or 1)
end

for method, field in pairs({
  setPadding = 'paddingValue',
  setMaxNorm = 'maxNorm',
  setNormType = 'normType',
}) do
  LookupTable[method] = function(self, value)
    self[field] = value
    return self
  end
end

-- Divides each row's gradient by the number of times that its index is in the input.
function LookupTable:scaleGradByFreq()
  self.shouldScaleGradByFreq = true
  return self
end

-- Frees `gradWeight`, for training by backwardUpdate alone.
function LookupTable:accUpdateOnly()
  self.gradWeight = nil
  return self
end

-- The kernels take indices of any type and stride. This and makeInputContiguous serve subclasses.
function LookupTable:backCompatibility()
  self._count = self._count or torch.IntTensor()
  self._input = self._input or torch.LongTensor()
  self.shouldScaleGradByFreq = self.shouldScaleGradByFreq or false
end

function LookupTable:makeInputContiguous(input)
  self:backCompatibility()
  local is_usable = torch.type(input) == torch.type(self._input) and input:isContiguous()
  self.copiedInput = not is_usable
  return is_usable and input or nested.copy(self._input, input, torch.type(self._input))
end

function LookupTable:renorm(input)
  if self.maxNorm then
    self.weight.THNN.LookupTable_renorm(input, self.weight, self.maxNorm, self.normType or 2)
  end
end

function LookupTable:updateOutput(input)
  local dims = passes.tensor(self, input, 'input'):dim()
  if dims ~= 1 and dims ~= 2 then
    raise('input must be a vector or matrix, got a %dD tensor', dims)
  end
  self:backCompatibility()
  self:renorm(input)
  self.weight.THNN.LookupTable_updateOutput(input, self.output, self.weight)
  return self.output
end

-- Indices have no gradient; containers still expect zeros of their type and size.
function LookupTable:updateGradInput(input)
  local zeros = self.gradInput
  if not (torch.type(zeros) == torch.type(input) and zeros:isSameSizeAs(input)) then
    self.gradInput = nested.zeros(zeros, input)
  end
  return self.gradInput
end

function LookupTable:accGradParameters(input, gradOutput, scale)
  if not self.gradWeight then
    raise('nn.LookupTable has no gradWeight after accUpdateOnly(): use backwardUpdate')
  end
  local kernel = self.weight.THNN.LookupTable_accGradParameters
  local by_frequency, padding = self.shouldScaleGradByFreq or false, self.paddingValue or 0
  kernel(input, gradOutput, self.gradWeight, nil, nil, nil, by_frequency, padding, scale or 1)
end

-- Sharing does not call for a dense update, as the gradient does not depend on the weight.
LookupTable.sharedAccUpdateGradParameters = parent.defaultAccUpdateGradParameters

function LookupTable:type(name, cache)
  if not name then
    return parent.type(self)
  end
  self._count, self._input = nil, nil
  parent.type(self, name, cache)
  self:backCompatibility()
  return self
end
