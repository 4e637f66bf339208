-- nn.Narrow(dimension, offset [, length])
-- A copy of `length` slices, by default 1, from `offset` on. A negative dimension counts from the
-- end, and a negative length names the last slice that way. With a negative offset, it keeps all
-- but the last `length` slices.
require('nn.Module')
local expected = require('nn.failure').expected
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local Narrow, parent = torch.class('nn.Narrow', 'nn.Module')

function Narrow:__init(dimension, offset, length)
  parent.__init(self)
  if not (dimension and offset) then
    raise('nn.Narrow(dimension, offset, length) needs a dimension and an offset')
  end
  self.dimension, self.index, self.length = dimension, offset, length or 1
end

local function part(self, tensor)
  local dim = support.dimension(self, tensor, self.dimension)
  local first, length, size = self.index, self.length, tensor:size(dim)
  if length < 0 then
    length = size + length + 2 - first
  end
  if first < 0 then
    first, length = 1, size - length
  end
  if first < 1 or length < 1 or first + length - 1 > size then
    expected(self, tensor, 'slices %d to %d along dimension %d', first, first + length - 1, dim)
  end
  return tensor:narrow(dim, first, length)
end

-- As in Torch7, the results take the input's type, whatever the layer's.
function Narrow:updateOutput(input)
  local view = part(self, input)
  self.output = self.output:typeAs(input):resizeAs(view):copy(view)
  return self.output
end

function Narrow:updateGradInput(input, gradOutput)
  self.gradInput = self.gradInput:typeAs(input):resizeAs(input):zero()
  part(self, self.gradInput):copy(gradOutput)
  return self.gradInput
end
