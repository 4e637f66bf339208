-- nn.CAddTable([inplace])
-- The sum of a table of tensors with equal element counts. In place, it overwrites the first.
require('nn.Module')
local support = require('nn.support')

local CAddTable, parent = torch.class('nn.CAddTable', 'nn.Module')

function CAddTable:__init(inplace)
  parent.__init(self)
  self.inplace, self.gradInput = inplace, {}
end

function CAddTable:updateOutput(input)
  support.require_table(self, input)
  local output = self.inplace and self.output:set(input[1]) or self.output
  if #input == 1 then
    return output:resizeAs(input[1]):copy(input[1])
  end
  output:add(input[1], input[2])
  for i = 3, #input do
    output:add(input[i])
  end
  return output
end

-- Each gradient is a copy of its own, since the layers below may work in place.
function CAddTable:updateGradInput(input, gradOutput)
  local gradInput = self.gradInput
  for i = 1, #input do
    local gradient = gradInput[i] or input[1].new()
    gradInput[i] = self.inplace and gradient:set(gradOutput)
      or gradient:resizeAs(input[i]):copy(gradOutput)
  end
  return support.truncate(gradInput, #input)
end
