-- nn.CMulTable()
-- The product, element by element, of a table of tensors with equal element counts.
require('nn.Module')
local fold = require('nn.table.fold')
local support = require('nn.support')

local CMulTable, parent = torch.class('nn.CMulTable', 'nn.Module')

function CMulTable:__init()
  parent.__init(self)
  self.gradInput = {}
end

function CMulTable:updateOutput(input)
  support.require_table(self, input)
  return fold(self.output, 'cmul', input[1], input, 1)
end

function CMulTable:updateGradInput(input, gradOutput)
  local gradInput = self.gradInput
  for i = 1, #input do
    local gradient = gradInput[i] or input[1].new()
    gradInput[i] = fold(gradient, 'cmul', gradOutput, input, i):resizeAs(input[i])
  end
  return support.truncate(gradInput, #input)
end

CMulTable.updateGradInput_efficient = CMulTable.updateGradInput
