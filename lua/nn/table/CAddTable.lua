-- nn.CAddTable([inplace])
-- The sum of a table of tensors with equal element counts. In place, it overwrites the first.
require('nn.Module')
local fold = require('nn.table.fold')
local support = require('nn.support')

local CAddTable, parent = torch.class('nn.CAddTable', 'nn.Module')

function CAddTable:__init(inplace)
  parent.__init(self)
  self.inplace, self.gradInput = inplace, {}
end

function CAddTable:updateOutput(input)
  support.require_table(self, input)
  local output = self.inplace and self.output:set(input[1]) or self.output
  return fold(output, 'add', input[1], input, 1)
end

-- Each gradient is a copy of its own, since the layers below may work in place.
local function gradient_of(self, buffer, term, gradOutput)
  buffer = buffer or term.new()
  return self.inplace and buffer:set(gradOutput) or buffer:resizeAs(term):copy(gradOutput)
end

function CAddTable:updateGradInput(input, gradOutput)
  local gradients = self.gradInput
  if #input == 2 and not gradients[3] then -- the usual case has no loop, which would end a LuaJIT trace
    gradients[1] = gradient_of(self, gradients[1], input[1], gradOutput)
    gradients[2] = gradient_of(self, gradients[2], input[2], gradOutput)
    return gradients
  end
  for i = 1, #input do
    gradients[i] = gradient_of(self, gradients[i], input[i], gradOutput)
  end
  return support.truncate(gradients, #input)
end
