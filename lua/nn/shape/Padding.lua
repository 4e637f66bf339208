-- nn.Padding(dim, pad [, nInputDim, value, index])
-- Adds |pad| slices of `value`, by default 0, along `dim`: at the end, or at the start if `pad` is
-- negative, and index - 1 slices inwards from there. Without exactly `nInputDim` dimensions, the
-- input is a batch.
require('nn.Module')
local expected = require('nn.failure').expected
local support = require('nn.support')

local Padding, parent = torch.class('nn.Padding', 'nn.Module')

function Padding:__init(dim, pad, nInputDim, value, index)
  parent.__init(self)
  self.dim, self.pad, self.nInputDim = dim, pad, nInputDim
  self.value, self.index = value or 0, index or 1
  self.outputSize = torch.LongStorage()
end

-- The padded dimension, and how many of the input's slices lie before and after the padding.
local function layout(self, input)
  support.require_tensor(self, input)
  local batched = self.nInputDim and input:dim() ~= self.nInputDim
  local dim = support.dimension(self, input, self.dim + (batched and 1 or 0))
  local outer = (self.index or 1) - 1
  local inner = input:size(dim) - outer
  if outer < 0 or inner < 0 then
    expected(self, input, 'room for padding at index %d of dimension %d', outer + 1, dim)
  elseif self.pad > 0 then
    return dim, inner, outer
  end
  return dim, outer, inner
end

-- Copies the first `before` and the last `after` slices.
local function copy_ends(to, from, dim, before, after)
  if before > 0 then
    to:narrow(dim, 1, before):copy(from:narrow(dim, 1, before))
  end
  if after > 0 then
    local tail = from:narrow(dim, from:size(dim) - after + 1, after)
    to:narrow(dim, to:size(dim) - after + 1, after):copy(tail)
  end
  return to
end

function Padding:updateOutput(input)
  local dim, before, after = layout(self, input)
  local width = math.abs(self.pad)
  self.output:resize(support.resized(input, dim, before + width + after))
  if width > 0 then
    self.output:narrow(dim, before + 1, width):fill(self.value)
  end
  return copy_ends(self.output, input, dim, before, after)
end

function Padding:updateGradInput(input, gradOutput)
  return copy_ends(self.gradInput:resizeAs(input), gradOutput, layout(self, input))
end
