-- cudnn's recurrent layers. They need no cutorch, so that a saved one runs on a plain CPU; the cudnn
-- package publishes the table of constructors that this returns.
require('nn')
local expected = require('nn.failure').expected
local layout = require('nn.recurrent.layout')
local packing = require('nn.recurrent.packing')
local raise = require('luatorch.errors').raise
local support = require('nn.support')
local sweep = require('nn.recurrent.sweep')

local classes = {}

-- cudnn.RNN(inputSize, hiddenSize, numLayers [, batchFirst [, dropout [, rememberStates]]])
-- Maps time x batch x inputSize to time x batch x (directions * hiddenSize), or a packed sequence to
-- its rows. It starts from `hiddenInput` and `cellInput`, or zeros, and ends with `hiddenOutput` and
-- `cellOutput`, each (numLayers * directions) x batch x hiddenSize. Backward goes from
-- `gradHiddenOutput` and `gradCellOutput` to `gradHiddenInput` and `gradCellInput`.
local RNN, parent = torch.class('cudnn.RNN', 'nn.Module', classes)

support.scratch(RNN, '_work', '_noise', '_between')

local TENSORS =
  'output gradInput weight gradWeight hiddenOutput cellOutput gradHiddenInput gradCellInput'

function RNN:__init(inputSize, hiddenSize, numLayers, batchFirst, dropout, rememberStates)
  parent.__init(self)
  for i, size in ipairs({ inputSize or false, hiddenSize or false, numLayers or false }) do
    if type(size) ~= 'number' or size < 1 then
      expected(self, size or nil, 'a positive size as argument %d', i)
    end
  end
  self.inputSize, self.hiddenSize, self.numLayers = inputSize, hiddenSize, numLayers
  self.batchFirst, self.rememberStates = batchFirst or false, rememberStates or false
  self.dropout, self.train = dropout or 0, true
  self.mode, self.numDirections = self.__cellName, self.__directions
  self.bidirectional = self.numDirections == 2 and 'CUDNN_BIDIRECTIONAL' or 'CUDNN_UNIDIRECTIONAL'
  self.inputMode, self.datatype = 'CUDNN_LINEAR_INPUT', 'CUDNN_DATA_FLOAT'
  self.seqLength, self.miniBatch, self.seed = 1, 1, 0x01234567
  for name in TENSORS:gmatch('%S+') do
    self[name] = (torch.CudaTensor or torch.FloatTensor)()
  end
  self._type = self.weight:type()
  self:reset()
end

function RNN:reset(stdv)
  local bound = stdv or 1 / math.sqrt(self.hiddenSize)
  self.weight:resize(layout.count(self)):uniform(-bound, bound)
  self.gradWeight:resizeAs(self.weight):zero()
end

-- A time x batch x features tensor of the layer's, as packed rows.
local function as_rows(self, tensor)
  tensor = self.batchFirst and tensor:transpose(1, 2) or tensor
  return tensor:contiguous():view(-1, tensor:size(3))
end

-- The rows of an input, and how many each step has.
local function unpacked(self, input)
  if type(input) == 'table' then
    local rows, total = input[1], packing.total(input[2], 'the batch sizes')
    if not (torch.isTensor(rows) and rows:isSize(torch.LongStorage({ total, self.inputSize }))) then
      expected(self, rows, 'packed rows of size %dx%d', total, self.inputSize)
    end
    return rows, input[2]
  elseif not (torch.isTensor(input) and input:dim() == 3 and input:size(3) == self.inputSize) then
    local order = self.batchFirst and 'batch x time' or 'time x batch'
    expected(self, input, 'a %s x %d tensor', order, self.inputSize)
  end
  local counts = {}
  for t = 1, input:size(self.batchFirst and 2 or 1) do
    counts[t] = input:size(self.batchFirst and 1 or 2)
  end
  return as_rows(self, input), counts
end

-- Gives `result` the sizes that go with `input`, and returns its rows.
local function result_rows(self, result, input, columns)
  if type(input) == 'table' then
    return result:resize(input[1]:size(1), columns)
  end
  local rows = result:resize(self.seqLength * self.miniBatch, columns):view(-1, columns)
  result:resize(self.seqLength, self.miniBatch, columns)
  if self.batchFirst then
    result:set(result:transpose(1, 2))
  end
  return rows
end

local function state_sizes(self)
  return torch.LongStorage({
    self.numLayers * layout.directions(self),
    self.miniBatch,
    self.hiddenSize,
  })
end

-- Starts the field `target` as a copy of the field `source`, or as zeros.
local function start(self, target, source)
  local given, sizes = self[source], state_sizes(self)
  if given and not (torch.isTensor(given) and given:isSize(sizes)) then
    expected(self, given, 'a %s of size %s', source, table.concat(sizes:totable(), 'x'))
  end
  self[target] = (self[target] or self.weight.new()):resize(sizes)
  return given and self[target]:copy(given) or self[target]:zero()
end

local function remembered(self, last)
  return last and last:isSize(state_sizes(self)) and last:clone() or nil
end

function RNN:updateOutput(input)
  local rows, counts = unpacked(self, input)
  self.seqLength, self.miniBatch, self.inputPacked = #counts, counts[1], type(input) == 'table'
  if self.rememberStates then
    self.hiddenInput = remembered(self, self.hiddenOutput)
    self.cellInput = remembered(self, self.cellOutput)
  end
  local hidden = start(self, 'hiddenOutput', 'hiddenInput')
  local cells = start(self, 'cellOutput', 'cellInput')
  local cell, weights = layout.cell(self), layout.views(self, self.weight)
  local directions, size = layout.directions(self), self.hiddenSize
  self._work, self._between, self._noise = self._work or {}, self._between or {}, {}
  for layer = 1, self.numLayers do
    local result
    if layer == self.numLayers then
      result = result_rows(self, self.output, input, directions * size)
    else
      result = (self._between[layer] or rows.new()):resize(rows:size(1), directions * size)
      self._between[layer] = result
    end
    for direction = 1, directions do
      local i = (layer - 1) * directions + direction
      local state = { hidden = hidden[i], cell = cells[i] }
      self._work[i] = self._work[i] or {}
      local after =
        sweep.forward(cell, weights[i], self._work[i], rows, counts, direction == 2, state)
      result:narrow(2, (direction - 1) * size + 1, size):copy(after)
    end
    if layer < self.numLayers and self.train and self.dropout > 0 then
      local kept = 1 - self.dropout
      self._noise[layer] = result.new(result:size()):bernoulli(kept):mul(kept > 0 and 1 / kept or 0)
      result:cmul(self._noise[layer])
    end
    rows = result
  end
  return self.output
end

-- The rows and counts of an input, which must be like that of the last forward pass.
local function unpacked_again(self, input, field, pass)
  local rows, counts = unpacked(self, input)
  local done = self._work and self._work[1][field]
  if not (done and done:size(1) == rows:size(1) and counts[1] == self.miniBatch) then
    raise('%s: %s must run first, on the same input', torch.type(self), pass)
  end
  return rows, counts
end

function RNN:updateGradInput(input, gradOutput)
  local _, counts = unpacked_again(self, input, 'after', 'forward')
  if not (torch.isTensor(gradOutput) and gradOutput:isSameSizeAs(self.output)) then
    expected(
      self,
      gradOutput,
      'a gradOutput of size %s',
      table.concat(self.output:size():totable(), 'x')
    )
  end
  local hidden = start(self, 'gradHiddenInput', 'gradHiddenOutput')
  local cells = start(self, 'gradCellInput', 'gradCellOutput')
  local cell, weights = layout.cell(self), layout.views(self, self.weight)
  local directions, size = layout.directions(self), self.hiddenSize
  local above = self.inputPacked and gradOutput or as_rows(self, gradOutput)
  for layer = self.numLayers, 1, -1 do
    local below = layer > 1 and above.new(above:size())
      or result_rows(self, self.gradInput or above.new(), input, self.inputSize)
    below:zero()
    for direction = 1, directions do
      local i = (layer - 1) * directions + direction
      local grads = { hidden = hidden[i], cell = cells[i] }
      local own = above:narrow(2, (direction - 1) * size + 1, size)
      local ofGates =
        sweep.backward(cell, weights[i], self._work[i], own, counts, direction == 2, grads)
      below:addmm(ofGates, weights[i].input)
    end
    above = self._noise[layer - 1] and below:cmul(self._noise[layer - 1]) or below
  end
  return self.gradInput
end

function RNN:accGradParameters(input, _, scale)
  local rows = unpacked_again(self, input, 'gradFromInput', 'updateGradInput')
  for i, gradients in ipairs(layout.views(self, self.gradWeight)) do
    local below = self._between[math.floor((i - 1) / layout.directions(self))]
    sweep.accumulate(gradients, self._work[i], below or rows, scale or 1)
  end
end

function RNN:resetStates()
  self.hiddenInput, self.cellInput, self.gradHiddenOutput, self.gradCellOutput = nil, nil, nil, nil
  for _, last in next, { self.hiddenOutput, self.cellOutput } do
    last:zero()
  end
end

function RNN:resizeHidden(tensor)
  return tensor:resize(state_sizes(self))
end

function RNN:weights()
  return layout.by_gate(self, 'input', 'state')
end

function RNN:biases()
  return layout.by_gate(self, 'inputBias', 'stateBias')
end

function RNN:packPaddedSequence(padded, lengths, batchFirst)
  return packing.pack(padded, lengths, batchFirst)
end

function RNN:padPackedSequence(packed, batchFirst)
  return packing.pad(packed, batchFirst)
end

-- Scripts call these after changing a field. There are no descriptors here to bring up to date.
for name in ('Dropout RNN Weight Input Output'):gmatch('%S+') do
  RNN['reset' .. name .. 'Descriptor'] = parent.reset
end
for name in
  ('resetHiddenDescriptors resetCellDescriptors resetIODescriptors clearDesc setSync'):gmatch('%S+')
do
  RNN[name] = parent.reset
end

RNN.__cellName, RNN.__directions = 'CUDNN_RNN_RELU', 1
for name, kind in pairs({
  RNNReLU = { 'CUDNN_RNN_RELU', 1 },
  RNNTanh = { 'CUDNN_RNN_TANH', 1 },
  LSTM = { 'CUDNN_LSTM', 1 },
  BLSTM = { 'CUDNN_LSTM', 2 },
  GRU = { 'CUDNN_GRU', 1 },
  BGRU = { 'CUDNN_GRU', 2 },
}) do
  local Layer = torch.class('cudnn.' .. name, 'cudnn.RNN', classes)
  Layer.__cellName, Layer.__directions = unpack(kind)
end

return classes
