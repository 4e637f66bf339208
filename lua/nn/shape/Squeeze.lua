-- nn.Squeeze([dim, numInputDims])
-- Removes all dimensions of size 1, or only `dim`. An input with numInputDims + 1 dimensions is a
-- batch, whose first dimension stays.
require('nn.Module')
local support = require('nn.support')

local Squeeze, parent = torch.class('nn.Squeeze', 'nn.Module')

function Squeeze:__init(dim, numInputDims)
  parent.__init(self)
  self.dim, self.numInputDims = dim, numInputDims
end

Squeeze.setNumInputDims = support.set_sample_dims

function Squeeze:updateOutput(input)
  support.require_tensor(self, input)
  local first = self.numInputDims == input:dim() - 1 and 2 or 1
  local only = self.dim and support.dimension(self, input, self.dim, self.numInputDims)
  local view = input
  for d = only or input:dim(), only or first, -1 do
    if view:size(d) == 1 and view:dim() > 1 then
      view = view:select(d, 1)
    end
  end
  return self.output:set(view)
end

function Squeeze:updateGradInput(input, gradOutput)
  return self.gradInput:viewAs(gradOutput:contiguous(), input)
end
