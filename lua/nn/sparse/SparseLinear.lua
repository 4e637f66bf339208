-- nn.SparseLinear(inputSize, outputSize [, doGradInput = false])
-- nn.Linear for a sample given as Kx2 pairs of index and value. A batch is a table of samples, or an
-- NxKx2 tensor. With `doGradInput`, backward gives pairs for all the indices.
require('nn.Module')
local passes = require('nn.passes')
local seed = require('nn.sparse.seed')
local raise = require('luatorch.errors').raise

local SparseLinear, parent = torch.class('nn.SparseLinear', 'nn.Module')

-- Values of `sparseUpdate`. After one backward, only the columns of `lastInput` need be touched.
local NO_GRADIENT, ONE_GRADIENT, MANY_GRADIENTS = 0, 1, 2

function SparseLinear:__init(inputSize, outputSize, doGradInput)
  parent.__init(self)
  self.weightDecay = 0
  self.doGradInput = doGradInput or false
  self.weight = torch.Tensor(outputSize, inputSize)
  self.bias = torch.Tensor(outputSize)
  self.gradWeight = self.weight:clone():zero()
  self.gradBias = self.bias:clone():zero()
  self.sparseUpdate = NO_GRADIENT
  self.gradInput = {}
  self.output:resize(outputSize):zero()
  self:reset()
end

function SparseLinear:reset(stdv)
  seed(self.weight, self.bias, self.weight:size(2), stdv)
end

-- The input as something indexed by sample, whether it was a batch, and whether an NxKx2 tensor.
function SparseLinear:reshapeInput(input)
  if type(input) == 'table' then
    return input, true, false
  elseif passes.tensor(self, input, 'input'):dim() == 3 then
    return input, true, true
  end
  return { input }, false, false
end

local function count_pairs(sample)
  if
    not torch.isTensor(sample) or sample:dim() > 0 and (sample:dim() ~= 2 or sample:size(2) ~= 2)
  then
    raise('nn.SparseLinear expects each sample to be a Kx2 tensor of indices and values')
  end
  return sample:nElement() / 2
end

-- Fills `entries` with rows of sample, index and value. Returns the number of samples.
local function list_entries(self, entries, input)
  local samples, _, is_tensor = self:reshapeInput(input)
  local count, total = is_tensor and samples:size(1) or #samples, 0
  for i = 1, count do
    total = total + count_pairs(samples[i])
  end
  if total == 0 then
    entries:set()
    return count
  end
  entries:resize(total, 3)
  local first = 1
  for i = 1, count do
    local size = count_pairs(samples[i])
    if size > 0 then
      local rows = entries:narrow(1, first, size)
      rows:select(2, 1):fill(i)
      rows:narrow(2, 2, 2):copy(samples[i])
      first = first + size
    end
  end
  return count
end

-- For each entry: its sample, its index, and its value repeated for every output.
local function columns_of(self, entries)
  local indices, limit = entries:select(2, 2):long(), self.weight:size(2)
  local low, high = indices:min(), indices:max()
  if low < 1 or high > limit then
    raise('index out of bound: %d not between 1 and %d', low < 1 and low or high, limit)
  end
  local values = entries:narrow(2, 3, 1):expand(entries:size(1), self.weight:size(1))
  return entries:select(2, 1):long(), indices, values
end

function SparseLinear:updateOutput(input)
  local _, is_batch, is_tensor = self:reshapeInput(input)
  self.legacyMode = is_tensor
  self.formatted_input = self.formatted_input or self.weight.new()
  local count, outputs = list_entries(self, self.formatted_input, input), self.weight:size(1)
  self.output:resize(count, outputs):copy(self.bias:view(1, outputs):expand(count, outputs))
  if self.formatted_input:dim() > 0 then
    local samples, indices, values = columns_of(self, self.formatted_input)
    self.output:indexAdd(1, samples, self.weight:t():index(1, indices):cmul(values))
  end
  return is_batch and self.output or self.output:resize(outputs)
end

local function as_rows(self, gradOutput)
  return gradOutput:contiguous():view(-1, self.weight:size(1))
end

function SparseLinear:updateGradInput(input, gradOutput)
  local is_tensor = select(3, self:reshapeInput(input))
  if not self.doGradInput then
    self.gradInput = is_tensor and input.new(input:size()):zero() or {}
    return self.gradInput
  end
  local dense = torch.mm(as_rows(self, gradOutput), self.weight)
  local batch = dense.new(dense:size(1), dense:size(2), 2)
  batch:select(3, 1):copy(torch.range(1, dense:size(2)):view(1, -1):expand(dense:size()))
  batch:select(3, 2):copy(dense)
  self.gradInput = is_tensor and batch or {}
  for i = 1, is_tensor and 0 or batch:size(1) do
    self.gradInput[i] = batch[i]
  end
  return self.gradInput
end

function SparseLinear:accGradParameters(input, gradOutput, scale)
  local entries, gradients = self.weight.new(), as_rows(self, gradOutput)
  local count = list_entries(self, entries, input)
  if count ~= gradients:size(1) then
    raise('gradOutput has %d rows, for %d samples', gradients:size(1), count)
  elseif entries:dim() > 0 then
    local samples, indices, values = columns_of(self, entries)
    self.gradWeight
      :t()
      :indexAdd(1, indices, gradients:index(1, samples):cmul(values):mul(scale or 1))
  end
  self.gradBias:add(scale or 1, gradients:sum(1))
  if self.weightDecay ~= 0 then
    self.gradWeight:add(self.weightDecay, self.weight)
  end
  self.lastInput = entries
  self.sparseUpdate = self.sparseUpdate == NO_GRADIENT and ONE_GRADIENT or MANY_GRADIENTS
end

-- The columns that have a gradient, if they are known. Saved layers may hold an NxKx2 `lastInput`.
local function touched(self)
  local entries = self.sparseUpdate == ONE_GRADIENT and self.lastInput
  return entries and entries:dim() == 2 and entries:select(2, 2):long()
end

function SparseLinear:updateParameters(rate)
  local columns = touched(self)
  if not columns then
    return parent.updateParameters(self, rate)
  end
  local updated = self.weight:index(2, columns):add(-rate, self.gradWeight:index(2, columns))
  self.weight:indexCopy(2, columns, updated)
  self.bias:add(-rate, self.gradBias)
end

function SparseLinear:zeroGradParameters()
  local columns = self.weightDecay == 0 and not self.shared and touched(self)
  if columns then
    self.gradWeight:indexFill(2, columns, 0)
    self.gradBias:zero()
  else
    parent.zeroGradParameters(self)
  end
  self.sparseUpdate = NO_GRADIENT
end

function SparseLinear:clearState()
  return parent.clearState(nn.utils.clear(self, 'lastInput', 'formatted_input'))
end
