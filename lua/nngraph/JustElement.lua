-- nngraph.JustElement()
-- Turns {x} into x.
local boxing = require('nngraph.boxing')
local expected = require('nn.failure').expected

local JustElement = torch.class('nngraph.JustElement', 'nn.Module')

function JustElement:__init()
  self.gradInput = {}
end

function JustElement:updateOutput(input)
  if type(input) ~= 'table' or #input ~= 1 then
    expected(self, input, 'a table of one item')
  end
  return boxing.unbox(self, 'output', input)
end

function JustElement:updateGradInput(_, gradOutput)
  return boxing.box(self, 'gradInput', gradOutput)
end

JustElement.clearState = boxing.clearState
