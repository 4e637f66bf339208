-- nn.SelectTable(index)
-- Outputs one item of a table, by a key or by a position; a negative one counts from the end.
require('nn.Module')
local failure = require('nn.failure')
local nested = require('nn.nested')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local SelectTable, parent = torch.class('nn.SelectTable', 'nn.Module')

function SelectTable:__init(index)
  parent.__init(self)
  self.index, self.gradInput = index, {}
end

local function key_in(self, input)
  local index = self.index
  return type(index) == 'number' and index < 0 and #input + index + 1 or index
end

function SelectTable:updateOutput(input)
  local item = input[key_in(self, input)]
  if not item then
    local message = 'index does not exist in the input table (%s in %s)'
    raise(message, tostring(self.index), failure.describe(input))
  end
  self.output = item
  return item
end

function SelectTable:updateGradInput(input, gradOutput)
  local gradInput, chosen = nested.table_for(self.gradInput, input), key_in(self, input)
  for key, item in pairs(input) do
    if key ~= chosen then
      gradInput[key] = nested.zeros(gradInput[key], item)
    end
  end
  gradInput[chosen] = nested.copy(gradInput[chosen], gradOutput)
  self.gradInput = gradInput
  return gradInput
end

function SelectTable:clearState()
  return support.release(self, 'output', 'gradInput')
end

function SelectTable:__tostring__()
  return ('%s(%s)'):format(torch.type(self), self.index)
end
