-- nn.Transpose({dim1, dim2}...)
-- A copy of the input with each pair of dimensions swapped in turn. After setNumInputDims(n), they
-- are counted within the last n.
require('nn.Module')
local support = require('nn.support')

local Transpose, parent = torch.class('nn.Transpose', 'nn.Module')

function Transpose:__init(...)
  parent.__init(self)
  self.permutations = { ... }
end

Transpose.setNumInputDims = support.set_sample_dims

local function swapped(self, tensor)
  local offset = self.numInputDims and tensor:dim() - self.numInputDims or 0
  for _, pair in ipairs(self.permutations) do
    tensor = tensor:transpose(pair[1] + offset, pair[2] + offset)
  end
  return tensor
end

function Transpose:updateOutput(input)
  support.require_tensor(self, input)
  local view = swapped(self, input)
  return self.output:resizeAs(view):copy(view)
end

function Transpose:updateGradInput(input, gradOutput)
  swapped(self, self.gradInput:resizeAs(input)):copy(gradOutput)
  return self.gradInput
end
