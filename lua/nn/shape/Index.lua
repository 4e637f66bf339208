-- nn.Index(dimension)
-- Given {x, indices}, outputs x:index(dimension, indices).
require('nn.Module')
local support = require('nn.support')

local Index, parent = torch.class('nn.Index', 'nn.Module')

function Index:__init(dimension)
  parent.__init(self)
  self.dimension = dimension
  self.gradInput = { torch.Tensor(), torch.Tensor() }
end

function Index:updateOutput(input)
  support.require_table(self, input, 2)
  return self.output:index(input[1], self.dimension, input[2])
end

function Index:updateGradInput(input, gradOutput)
  local gradInput = support.gradients_like(self, input, 2)
  gradInput[1]:zero():indexAdd(self.dimension, input[2], gradOutput)
  gradInput[2]:zero()
  return gradInput
end

function Index:clearState()
  self.output:set()
  self.gradInput = { self.output.new(), self.output.new() }
  return self
end
