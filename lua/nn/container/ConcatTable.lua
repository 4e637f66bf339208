-- nn.ConcatTable()
-- Gives the same input to each of its modules, and outputs the table of their outputs.
require('nn.Container')
local branches = require('nn.container.branches')
local support = require('nn.support')

local ConcatTable, parent = torch.class('nn.ConcatTable', 'nn.Container')

function ConcatTable:__init()
  parent.__init(self)
  self.output = {}
end

function ConcatTable:updateOutput(input)
  local modules, output = self.modules, self.output
  for i = 1, #modules do
    output[i] = self:rethrowErrors(modules[i], i, 'updateOutput', input)
  end
  return support.truncate(output, #modules)
end

branches.define_backward(ConcatTable, function(self, method, input, gradOutput, scale, wanted)
  local modules = self.modules
  for i = 1, #modules do
    local gradient = self:rethrowErrors(modules[i], i, method, input, gradOutput[i], scale)
    if wanted then
      branches.add_gradient(self, i, input, gradient)
    end
  end
end, true)

ConcatTable.__tostring__ = branches.describe
