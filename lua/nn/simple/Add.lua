-- nn.Add(inputSize [, scalar])
-- y = x + bias, for one sample or a batch. With `scalar`, one number is added to every element.
require('nn.Module')
local learnt = require('nn.learnt')
local spread = require('nn.simple.spread')

local Add, parent = torch.class('nn.Add', 'nn.Module')

function Add:__init(inputSize, scalar)
  parent.__init(self)
  self.scalar = scalar
  learnt.create(self, 'bias', scalar and 1 or inputSize)
  self._ones = torch.ones(1) -- Torch7 expects it in a saved model.
  self:reset()
end

function Add:reset(stdv)
  learnt.draw(self, stdv, self.bias:size(1))
end

function Add:updateOutput(input)
  return self.output:add(input, self.scalar and self.bias[1] or spread.over(self, self.bias, input))
end

function Add:updateGradInput(_, gradOutput)
  return self.gradInput and self.gradInput:resizeAs(gradOutput):copy(gradOutput)
end

function Add:accGradParameters(_, gradOutput, scale)
  if self.scalar then
    self.gradBias:add((scale or 1) * gradOutput:sum())
  else
    spread.accumulate(self.gradBias, scale, gradOutput)
  end
end
