-- nn.CMul(sizes...)
-- y = x * weight, element by element, with a weight of these sizes. It is repeated along
-- dimensions of size 1, or for each sample of a batch.
require('nn.Module')
local learnt = require('nn.learnt')
local spread = require('nn.simple.spread')
local support = require('nn.support')

local CMul, parent = torch.class('nn.CMul', 'nn.Module')
support.scratch(CMul, '_terms')

function CMul:__init(...)
  parent.__init(self)
  self.size = support.sizes(...)
  learnt.create(self, 'weight', self.size)
  self.output:resize(self.size)
  self:reset()
end

function CMul:reset(stdv)
  learnt.draw(self, stdv, self.weight:nElement())
end

function CMul:updateOutput(input)
  return self.output:cmul(input, spread.over(self, self.weight, input))
end

function CMul:updateGradInput(input, gradOutput)
  if self.gradInput then
    return self.gradInput:cmul(gradOutput, spread.over(self, self.weight, input)):resizeAs(input)
  end
end

function CMul:accGradParameters(input, gradOutput, scale)
  self._terms = (self._terms or input.new()):cmul(input, gradOutput)
  spread.accumulate(self.gradWeight, scale, self._terms)
end
