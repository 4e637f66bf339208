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

local function gradient_of(buffer, input, i, gradOutput)
  return fold(buffer or input[1].new(), 'cmul', gradOutput, input, i):resizeAs(input[i])
end

function CMulTable:updateGradInput(input, gradOutput)
  local gradInput = self.gradInput
  if #input == 2 and not gradInput[3] then -- as in nn.CAddTable
    gradInput[1] = gradient_of(gradInput[1], input, 1, gradOutput)
    gradInput[2] = gradient_of(gradInput[2], input, 2, gradOutput)
    return gradInput
  end
  for i = 1, #input do
    gradInput[i] = gradient_of(gradInput[i], input, i, gradOutput)
  end
  return support.truncate(gradInput, #input)
end

CMulTable.updateGradInput_efficient = CMulTable.updateGradInput
