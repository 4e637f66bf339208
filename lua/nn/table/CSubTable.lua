-- nn.CSubTable()
-- Given {a, b}, outputs a - b.
require('nn.Module')
local support = require('nn.support')

local CSubTable, parent = torch.class('nn.CSubTable', 'nn.Module')

function CSubTable:__init()
  parent.__init(self)
  self.gradInput = {}
end

function CSubTable:updateOutput(input)
  support.require_pair(self, input)
  return self.output:add(input[1], -1, input[2])
end

function CSubTable:updateGradInput(input, gradOutput)
  local gradInput = support.gradients_like(self, input, 2)
  gradInput[1]:copy(gradOutput)
  gradInput[2]:mul(gradOutput, -1):resizeAs(input[2])
  return gradInput
end
