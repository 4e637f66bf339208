-- nn.CDivTable()
-- Given {a, b}, outputs a / b, element by element.
require('nn.Module')
local support = require('nn.support')

local CDivTable, parent = torch.class('nn.CDivTable', 'nn.Module')

function CDivTable:__init()
  parent.__init(self)
  self.gradInput = {}
end

function CDivTable:updateOutput(input)
  support.require_pair(self, input)
  return self.output:cdiv(input[1], input[2])
end

function CDivTable:updateGradInput(input, gradOutput)
  local gradInput = support.gradients_like(self, input, 2)
  gradInput[1]:cdiv(gradOutput, input[2]):resizeAs(input[1])
  gradInput[2]:zero():addcdiv(-1, gradInput[1], input[2]):cmul(input[1])
  return gradInput
end
