-- nn.L1Penalty(l1weight [, sizeAverage = false [, provideOutput = true]])
-- Passes its input on, and keeps l1weight * sum |x| in the field `loss`. Backward gives the gradient
-- of that loss, plus gradOutput if `provideOutput`.
require('nn.Module')
local support = require('nn.support')

local L1Penalty, parent = torch.class('nn.L1Penalty', 'nn.Module')

function L1Penalty:__init(l1weight, sizeAverage, provideOutput)
  parent.__init(self)
  self.l1weight = l1weight
  self.sizeAverage = sizeAverage or false
  self.provideOutput = provideOutput == nil or provideOutput
end

local function strength(self, input)
  return self.sizeAverage and self.l1weight / input:nElement() or self.l1weight
end

function L1Penalty:updateOutput(input)
  self.loss = strength(self, input) * input:norm(1)
  self.output = input
  return self.output
end

function L1Penalty:updateGradInput(input, gradOutput)
  self.gradInput:sign(input):mul(strength(self, input))
  return self.provideOutput and self.gradInput:add(gradOutput) or self.gradInput
end

function L1Penalty:clearState()
  return support.release(self, 'output', 'gradInput')
end
