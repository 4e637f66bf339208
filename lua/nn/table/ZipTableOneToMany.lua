-- nn.ZipTableOneToMany()
-- Turns {x, {a, b, ...}} into {{x, a}, {x, b}, ...}.
require('nn.Module')
local nested = require('nn.nested')
local support = require('nn.support')

local ZipTableOneToMany, parent = torch.class('nn.ZipTableOneToMany', 'nn.Module')

function ZipTableOneToMany:__init()
  parent.__init(self)
  self.output, self.gradInput, self.gradInputEl = {}, {}, torch.Tensor()
end

function ZipTableOneToMany:updateOutput(input)
  support.require_table(self, input, 2)
  self.output = {}
  for i, item in ipairs(input[2]) do
    self.output[i] = { input[1], item }
  end
  return self.output
end

function ZipTableOneToMany:updateGradInput(input, gradOutput)
  local total, others = nested.zeros(self.gradInputEl, input[1]), {}
  for i, pair in ipairs(gradOutput) do
    total, others[i] = nested.add(total, total, pair[1]), pair[2]
  end
  self.gradInputEl, self.gradInput = total, { total, others }
  return self.gradInput
end
