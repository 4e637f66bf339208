-- nn.CAdd(sizes...)
-- y = x + bias, with a bias of these sizes. It is repeated along dimensions of size 1, or for each
-- sample of a batch.
require('nn.Module')
local learnt = require('nn.learnt')
local spread = require('nn.simple.spread')
local support = require('nn.support')

local CAdd, parent = torch.class('nn.CAdd', 'nn.Module')

function CAdd:__init(...)
  parent.__init(self)
  self.size = support.sizes(...)
  learnt.create(self, 'bias', self.size)
  self.output:resize(self.size)
  self:reset()
end

function CAdd:reset(stdv)
  learnt.draw(self, stdv, self.bias:nElement())
end

function CAdd:updateOutput(input)
  return self.output:add(input, spread.over(self, self.bias, input))
end

function CAdd:updateGradInput(input, gradOutput)
  return self.gradInput and self.gradInput:resizeAs(input):copy(gradOutput)
end

function CAdd:accGradParameters(_, gradOutput, scale)
  spread.accumulate(self.gradBias, scale, gradOutput)
end
