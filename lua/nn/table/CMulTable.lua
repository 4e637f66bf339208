-- nn.CMulTable()
-- The product, element by element, of a table of tensors with equal element counts.
require('nn.Module')
local support = require('nn.support')

local CMulTable, parent = torch.class('nn.CMulTable', 'nn.Module')

function CMulTable:__init()
  parent.__init(self)
  self.gradInput = {}
end

-- Writes into `result` the product of `first` and all the factors but the one at `skipped`.
local function product(result, first, factors, skipped)
  for i = 1, #factors do
    if i ~= skipped then
      first = result:cmul(first, factors[i])
    end
  end
  return #factors > 1 and result or result:resizeAs(first):copy(first)
end

function CMulTable:updateOutput(input)
  support.require_table(self, input)
  if #input == 2 then
    return self.output:cmul(input[1], input[2])
  end
  return product(self.output, input[1], input, 1)
end

function CMulTable:updateGradInput(input, gradOutput)
  local gradInput = self.gradInput
  for i = 1, #input do
    local gradient = gradInput[i] or input[1].new()
    if #input == 2 then
      gradient:cmul(gradOutput, input[3 - i])
    else
      product(gradient, gradOutput, input, i)
    end
    gradInput[i] = gradient:resizeAs(input[i])
  end
  return support.truncate(gradInput, #input)
end

CMulTable.updateGradInput_efficient = CMulTable.updateGradInput
