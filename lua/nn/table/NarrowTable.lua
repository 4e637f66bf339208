-- nn.NarrowTable(offset [, length])
-- Outputs `length` items of a table, by default 1, from `offset` on.
require('nn.Module')
local nested = require('nn.nested')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local NarrowTable, parent = torch.class('nn.NarrowTable', 'nn.Module')

function NarrowTable:__init(offset, length)
  parent.__init(self)
  self.offset = offset or raise('nn.NarrowTable(offset, length) needs an offset')
  self.length, self.output, self.gradInput = length or 1, {}, {}
end

function NarrowTable:updateOutput(input)
  for i = 1, self.length do
    self.output[i] = input[self.offset + i - 1]
  end
  return support.truncate(self.output, math.max(self.length, 0))
end

function NarrowTable:updateGradInput(input, gradOutput)
  local gradInput = self.gradInput
  for i = 1, #input do
    local given = i >= self.offset
      and i < self.offset + self.length
      and gradOutput[i - self.offset + 1]
    gradInput[i] = given and nested.copy(gradInput[i], given)
      or nested.zeros(gradInput[i], input[i])
  end
  return support.truncate(gradInput, #input)
end
