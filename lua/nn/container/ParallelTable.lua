-- nn.ParallelTable()
-- Gives item i of a table to its module i, and outputs the table of their outputs.
require('nn.Container')
local branches = require('nn.container.branches')
local support = require('nn.support')

local ParallelTable, parent = torch.class('nn.ParallelTable', 'nn.Container')

function ParallelTable:__init()
  parent.__init(self)
  self.output, self.gradInput = {}, {}
end

function ParallelTable:updateOutput(input)
  local modules, output = self.modules, self.output
  for i = 1, #modules do
    output[i] = self:rethrowErrors(modules[i], i, 'updateOutput', input[i])
  end
  return support.truncate(output, #modules)
end

branches.define_backward(ParallelTable, function(self, method, input, gradOutput, scale, wanted)
  local modules = self.modules
  for i = 1, #modules do
    local gradient = self:rethrowErrors(modules[i], i, method, input[i], gradOutput[i], scale)
    if wanted then
      self.gradInput[i] = gradient
    end
  end
end)

ParallelTable.__tostring__ = branches.describe
