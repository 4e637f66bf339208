-- nngraph.JustTable()
-- Turns x into {x}.
local boxing = require('nngraph.boxing')

local JustTable = torch.class('nngraph.JustTable', 'nn.Module')

function JustTable:__init()
  self.output = {}
end

function JustTable:updateOutput(input)
  return boxing.box(self, 'output', input)
end

function JustTable:updateGradInput(_, gradOutput)
  return boxing.unbox(self, 'gradInput', gradOutput)
end

JustTable.clearState = boxing.clearState
