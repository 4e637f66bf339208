-- nn.Concat(dimension)
-- Gives the same input to each of its modules, and concatenates their outputs along a dimension.
require('nn.Container')
local branches = require('nn.container.branches')
local joining = require('nn.table.joining')
local support = require('nn.support')

local Concat, parent = torch.class('nn.Concat', 'nn.Container')

function Concat:__init(dimension)
  parent.__init(self)
  self.dimension, self.outputSize = dimension, torch.LongStorage()
end

function Concat:updateOutput(input)
  local outputs = branches.outputs(self, input)
  return joining.join(self, outputs, support.dimension(self, outputs[1], self.dimension))
end

-- The part of `joined` that corresponds to an output which starts at `offset`.
function Concat:_window(joined, output, dim, offset)
  return joined:narrow(dim, offset, output:size(dim))
end

branches.define_backward(Concat, function(self, method, input, gradOutput, scale, wanted)
  local dim, offset = support.dimension(self, gradOutput, self.dimension), 1
  for i, module in ipairs(self.modules) do
    local window = self:_window(gradOutput, module.output, dim, offset)
    offset = offset + window:size(dim)
    local gradient = self:rethrowErrors(module, i, method, input, window, scale)
    if wanted then
      branches.add_gradient(self, i, input, gradient)
    end
  end
end, true)

Concat.__tostring__ = branches.describe
