-- nn.PrintSize([prefix])
-- Prints the sizes of the input and of the gradient, and passes them on.
require('nn.Module')
local support = require('nn.support')

local PrintSize, parent = torch.class('nn.PrintSize', 'nn.Module')

function PrintSize:__init(prefix)
  parent.__init(self)
  self.prefix = prefix or 'PrintSize'
end

local function report(self, name, value)
  print(self.prefix .. ':' .. name .. '\n', torch.isTensor(value) and value:size() or value)
  return value
end

function PrintSize:updateOutput(input)
  self.output = report(self, 'input', input)
  return input
end

function PrintSize:updateGradInput(_, gradOutput)
  self.gradInput = report(self, 'gradOutput', gradOutput)
  return gradOutput
end

function PrintSize:clearState()
  return support.release(self, 'output', 'gradInput')
end
