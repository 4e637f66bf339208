-- nn.Mul()
-- y = weight * x, with one learnt number.
require('nn.Module')
local support = require('nn.support')

local Mul, parent = torch.class('nn.Mul', 'nn.Module')

function Mul:__init()
  parent.__init(self)
  self.weight, self.gradWeight = torch.Tensor(1), torch.zeros(1)
  self:reset()
end

function Mul:reset(stdv)
  local bound = support.bound(stdv, 1)
  self.weight:uniform(-bound, bound)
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
