-- nn.IndexLinear(inputSize, outputSize [, doGradInput [, keysOffset [, weight [, bias [, normalize]]]]])
-- A linear map of sparse samples, with a row of `weight` for each key + keysOffset. The input is
-- {keys, values}, as two vectors or two tables of vectors, or {keys, values, sizes} with the samples
-- joined. With `normalize`, a value is divided by the largest seen for its key in training, and given
-- a learnt bias. The parameters start at 0, and the sparse gradients are kept in `running`.
require('nn.Module')
local seed = require('nn.sparse.seed')
local raise = require('luatorch.errors').raise

local IndexLinear, parent = torch.class('nn.IndexLinear', 'nn.Module')

local NORMALIZATION_COLUMNS = 4

function IndexLinear:__init(inputSize, outputSize, doGradInput, keysOffset, weight, bias, normalize)
  parent.__init(self)
  self.inputSize, self.outputSize = inputSize, outputSize
  self.doGradInput = doGradInput or false
  self.offset = (keysOffset or 0) - 1
  self.normalize = normalize and NORMALIZATION_COLUMNS or 0
  self.weightDecay = 0
  self.weight = weight or torch.Tensor(inputSize, outputSize + self.normalize):zero()
  self.bias = bias or torch.Tensor(outputSize):zero()
  self.gradBias = self.bias:clone():zero()
  self.running = { counter = 1, keys = {}, cumSumSizes = {}, gradWeight = {} }
  self.normalizedValues = torch.Tensor()
  -- Torch7 needs these to run a layer that was saved here.
  self.gradWeight, self.gradWeightBuffer, self.valuesBuffer =
    torch.Tensor(), torch.Tensor(), torch.Tensor()
  self.sizesCache, self.cumSumSizesCache = {}, {}
end

function IndexLinear:reset(stdv)
  seed(self.weight, self.bias, self.weight:size(2), stdv)
  if self.normalize > 0 then
    self.weight:narrow(2, 1, self.normalize):zero()
  end
end

function IndexLinear:longTensor(...)
  return torch.LongTensor(...)
end

local function is_samples(value)
  return torch.isTensor(type(value) == 'table' and value[1] or value)
end

-- The keys and values: joined, if the input has sizes, and otherwise as tables of samples.
function IndexLinear:reshapeInput(input)
  if type(input) ~= 'table' or not (is_samples(input[1]) and is_samples(input[2])) then
    raise('nn.IndexLinear expects {keys, values} or {keys, values, sizes}')
  end
  self.isFlat = torch.isTensor(input[3])
  self.noBatch = not self.isFlat and torch.isTensor(input[1])
  if self.noBatch then
    return { input[1] }, { input[2] }
  end
  return input[1], input[2], input[3]
end

local function joined(tensors)
  return #tensors == 1 and tensors[1] or tensors[1].new():cat(tensors, 1)
end

-- Sets `keys`, `values` and `sizes` to the joined form of the input.
function IndexLinear:flattenInputs(input)
  local keys, values, sizes = self:reshapeInput(input)
  if not sizes then
    sizes = self:longTensor(#keys)
    for i, sample in ipairs(keys) do
      if sample:dim() > 1 or not (values[i] and values[i]:isSameSizeAs(sample)) then
        raise('keys and values should be 1D and of one size, but in sample %d they are not', i)
      end
      sizes[i] = sample:nElement()
    end
    keys, values = joined(keys), joined(values)
  end
  self.keys, self.values, self.sizes = keys, values, sizes
end

function IndexLinear:updateOutput(input)
  self:flattenInputs(input)
  self.weight.THNN.IndexLinear_updateOutput(
    self.keys,
    self.offset,
    self.values,
    self.sizes,
    nil,
    self.output,
    self.weight,
    self.bias,
    self.normalizedValues,
    self.train or false
  )
  return self.noBatch and self.output:resize(self.outputSize) or self.output
end

-- The gradient for every key, in the form of the input.
function IndexLinear:updateGradInput(_, gradOutput)
  self.gradInput = {}
  if not self.doGradInput then
    return self.gradInput
  elseif self.normalize > 0 then
    raise('updateGradInput is not implemented in max-normalize mode')
  end
  local values = torch.mm(gradOutput:contiguous():view(-1, self.outputSize), self.weight:t())
  local keys = torch.range(torch.LongTensor(), 1, self.inputSize):repeatTensor(values:size(1), 1)
  for i, batch in ipairs({ keys, values }) do
    self.gradInput[i] = self.isFlat and batch or self.noBatch and batch[1] or {}
    for sample = 1, (self.isFlat or self.noBatch) and 0 or batch:size(1) do
      self.gradInput[i][sample] = batch[sample]
    end
  end
  return self.gradInput
end

-- Returns a row of gradients for each key of the last forward, and adds to `gradBias`.
local function sparse_gradient(self, gradOutput, gradBias, scale)
  if not self.keys then
    raise('must call :updateOutput() first')
  end
  local rows, values =
    self.weight.new(), self.normalize > 0 and self.normalizedValues or self.values
  self.weight.THNN.IndexLinear_accGradParameters(
    self.keys,
    self.offset,
    values,
    self.sizes,
    nil,
    gradOutput,
    rows,
    gradBias,
    self.weight,
    self.bias,
    nil,
    self.weightDecay,
    scale
  )
  return rows
end

local function descend(self, keys, rows, gradBias, rate)
  local kernel = self.weight.THNN.IndexLinear_updateParameters
  kernel(rows, gradBias, self.weight, self.bias, keys, nil, self.offset, self.weightDecay, rate)
end

function IndexLinear:accGradParameters(_, gradOutput, scale)
  local running, rows = self.running, sparse_gradient(self, gradOutput, self.gradBias, scale or 1)
  running.gradWeight[running.counter] = rows
  running.keys[running.counter] = self.keys:clone()
  running.cumSumSizes[running.counter] = torch.cumsum(self.sizes):csub(self.sizes)
  running.counter = running.counter + 1
end

function IndexLinear:accUpdateGradParameters(_, gradOutput, rate)
  local gradBias = self.bias:clone():zero()
  descend(self, self.keys, sparse_gradient(self, gradOutput, gradBias, 1), gradBias, rate)
end

function IndexLinear:updateParameters(rate)
  local running, gradBias = self.running, self.gradBias
  for i, rows in ipairs(running.gradWeight) do
    descend(self, running.keys[i], rows, gradBias, rate)
    gradBias = gradBias:clone():zero() -- it is the total of all the passes, so is applied once
  end
end

function IndexLinear:zeroGradParameters()
  self.gradBias:zero()
  self.running.counter, self.running.gradWeight = 1, {}
end

function IndexLinear:parameters()
  return { self.weight, self.bias }, { self.running, self.gradBias }
end

-- Keys are not numbers to convert, and some of these tensors are the caller's.
local function forget_input(self)
  self.keys, self.values, self.sizes, self.cumSumSizes, self.lkeys, self.lvalues =
    nil, nil, nil, nil, {}, {}
  self.sizesCache, self.cumSumSizesCache = {}, {}
end

function IndexLinear:type(name, cache)
  if not name then
    return parent.type(self)
  end
  local running = self.running
  local keys, starts = running.keys, running.cumSumSizes
  forget_input(self)
  running.keys, running.cumSumSizes = {}, {}
  parent.type(self, name, cache)
  running.keys, running.cumSumSizes = keys, starts
  return self
end

function IndexLinear:clearState()
  forget_input(self)
  self.running = { counter = 1, keys = {}, cumSumSizes = {}, gradWeight = {} }
  return parent.clearState(nn.utils.clear(self, 'normalizedValues'))
end
