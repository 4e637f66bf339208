-- nn.Convert([inputShape, outputShape])
-- Converts its input to the layer's type, and between layouts that have a letter per dimension: b
-- for the batch, which is implied, and f for all features in one. nn.Convert('chw', 'hwc') moves
-- the channels last; nn.Convert('chw', 'f') flattens.
require('nn.Container')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local Convert, parent = torch.class('nn.Convert', 'nn.Container')
support.scratch(Convert, '_input')

local function with_batch(shape)
  return shape:find('b') and shape or 'b' .. shape
end

local function sorted(shape)
  local letters = { shape:byte(1, -1) }
  table.sort(letters)
  return string.char(unpack(letters))
end

function Convert:__init(inputShape, outputShape)
  parent.__init(self)
  self.inputShape = with_batch(inputShape or 'b*')
  self.outputShape = with_batch(outputShape or self.inputShape)
  self.inputBatchDim, self.outputBatchDim = self.inputShape:find('b'), (self.outputShape:find('b'))
  local any = self.inputShape == 'b*' or self.outputShape == 'b*'
  if any and self.inputShape ~= self.outputShape then
    raise("nn.Convert: both shapes or neither must be 'b*'")
  end
  self.nInputDim, self.nOutputDim = any and -1 or #self.inputShape, any and -1 or #self.outputShape
  self.transposition = sorted(self.inputShape) == sorted(self.outputShape) or nil
end

local function transposition(from, to)
  local order, swaps = { from:byte(1, -1) }, {}
  for target = 1, #to do
    local source = target
    while order[source] ~= to:byte(target) do
      source = source + 1
    end
    if source ~= target then
      swaps[#swaps + 1] = { source, target }
      order[source], order[target] = order[target], order[source]
    end
  end
  return #swaps > 0 and nn.Transpose(unpack(swaps)) or nn.Identity()
end

local function converter_for(self, batch)
  local from, to = self.inputShape, self.outputShape
  local features = batch:nElement() / batch:size(self.inputBatchDim)
  if self.transposition then
    return transposition(from, to)
  elseif to == 'b' and #from == 2 and features == 1 then
    return nn.Select(3 - self.inputBatchDim, 1)
  elseif to ~= 'bf' and not (to == 'bt' and from == 'b') then
    raise('Unrecognized conversion of shape %s to %s', from, to)
  elseif self.inputBatchDim == 1 then
    return nn.Reshape(features)
  end
  return nn.Sequential():add(nn.Transpose({ 1, self.inputBatchDim })):add(nn.Reshape(features))
end

local function as_batch(self, tensor, dim)
  return self.batchMode and tensor or nn.utils.addSingletonDimension(tensor, dim)
end

local function unbatched(self, tensor, dim)
  return (self.batchMode or tensor:dim() == 1) and tensor or tensor:select(dim, 1)
end

function Convert:updateOutput(input)
  support.require_tensor(self, input)
  if torch.type(input) ~= torch.type(self.output) then
    self._input = (self._input or self.output.new()):resizeAs(input):copy(input)
    input = self._input
  end
  self.batchMode = input:dim() >= self.nInputDim
  local batch = as_batch(self, input, self.inputBatchDim)
  self.converter = self.converter or converter_for(self, batch):type(torch.type(self.output))
  self.modules[1] = self.converter
  self.output = unbatched(self, self.converter:updateOutput(batch), self.outputBatchDim)
  return self.output
end

function Convert:updateGradInput(input, gradOutput)
  local converted = torch.type(input) == torch.type(self.output) and input or self._input
  local batch = as_batch(self, converted, self.inputBatchDim)
  local gradient =
    self.converter:updateGradInput(batch, as_batch(self, gradOutput, self.outputBatchDim))
  self.gradInput = unbatched(self, gradient, self.inputBatchDim)
  return self.gradInput
end
