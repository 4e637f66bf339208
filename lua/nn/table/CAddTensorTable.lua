-- nn.CAddTensorTable()
-- Given {x, {a, b, ...}}, outputs {x + a, x + b, ...}.
require('nn.Module')
local nested = require('nn.nested')
local support = require('nn.support')

local CAddTensorTable, parent = torch.class('nn.CAddTensorTable', 'nn.Module')

function CAddTensorTable:__init()
  parent.__init(self)
  self.gradInput = {}
end

function CAddTensorTable:updateOutput(input)
  support.require_table(self, input, 2)
  support.require_table(self, input[2])
  self.output = nested.table_for(self.output, input[2])
  for i, term in ipairs(input[2]) do
    self.output[i] = nested.add(self.output[i], input[1], term)
  end
  return self.output
end

function CAddTensorTable:updateGradInput(input, gradOutput)
  local gradInput = self.gradInput
  gradInput[1] = nested.zeros(gradInput[1], input[1])
  for i = 1, #input[2] do
    gradInput[1]:add(gradOutput[i])
  end
  gradInput[2] = nested.copy(gradInput[2], gradOutput)
  return gradInput
end
