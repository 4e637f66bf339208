-- nngraph.JustElement()
-- Turns {x} into x.
local expected = require('nn.failure').expected
local support = require('nn.support')

local JustElement = torch.class('nngraph.JustElement', 'nn.Module')

function JustElement:__init()
  self.gradInput = {}
end

function JustElement:updateOutput(input)
  if type(input) ~= 'table' or #input ~= 1 then
    expected(self, input, 'a table of one item')
  end
  self.output = input[1]
  return self.output
end

function JustElement:updateGradInput(_, gradOutput)
  self.gradInput[1] = gradOutput
  return self.gradInput
end

function JustElement:clearState()
  return support.release(self, 'output', 'gradInput')
end
