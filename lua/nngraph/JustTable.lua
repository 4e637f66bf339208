-- nngraph.JustTable()
-- Turns x into {x}.
local support = require('nn.support')

local JustTable = torch.class('nngraph.JustTable', 'nn.Module')

function JustTable:__init()
  self.output = {}
end

function JustTable:updateOutput(input)
  self.output[1] = input
  return self.output
end

function JustTable:updateGradInput(_, gradOutput)
  self.gradInput = gradOutput[1]
  return self.gradInput
end

function JustTable:clearState()
  return support.release(self, 'output', 'gradInput')
end
