-- nn.ZipTable()
-- Turns {{a1, a2}, {b1, b2}, {c1, c2}} into {{a1, b1, c1}, {a2, b2, c2}}.
require('nn.Module')
local support = require('nn.support')

local ZipTable, parent = torch.class('nn.ZipTable', 'nn.Module')

function ZipTable:__init()
  parent.__init(self)
  self.output, self.gradInput = {}, {}
end

local function zip(self, lists)
  support.require_table(self, lists)
  local zipped = {}
  for i, list in ipairs(lists) do
    for j, item in ipairs(list) do
      zipped[j] = zipped[j] or {}
      zipped[j][i] = item
    end
  end
  return zipped
end

function ZipTable:updateOutput(input)
  self.output = zip(self, input)
  return self.output
end

function ZipTable:updateGradInput(_, gradOutput)
  self.gradInput = zip(self, gradOutput)
  return self.gradInput
end
