-- nn.Mul()
-- y = weight * x, with one learnt number.
require('nn.Module')
local learnt = require('nn.learnt')

local Mul, parent = torch.class('nn.Mul', 'nn.Module')

function Mul:__init()
  parent.__init(self)
  learnt.create(self, 'weight', 1)
  self:reset()
end

function Mul:reset(stdv)
  learnt.draw(self, stdv, 1)
end

function Mul:updateOutput(input)
  return self.output:mul(input, self.weight[1])
end

function Mul:updateGradInput(input, gradOutput)
  return self.gradInput and self.gradInput:mul(gradOutput, self.weight[1]):resizeAs(input)
end

function Mul:accGradParameters(input, gradOutput, scale)
  self.gradWeight:add((scale or 1) * input:dot(gradOutput))
end
