-- nn.AddConstant(constant [, inplace])
-- y = x + constant, a number or a vector that is added to each sample. In place, the input is
-- overwritten, and restored by the backward pass.
require('nn.Module')
local flags = require('nn.activation.flags')
local spread = require('nn.simple.spread')

local AddConstant, parent = torch.class('nn.AddConstant', 'nn.Module')

function AddConstant:__init(constant, inplace)
  parent.__init(self)
  self.constant_scalar, self.inplace = constant, flags.inplace(inplace)
end

local function term(self, input)
  local constant = self.constant_scalar
  return torch.isTensor(constant) and spread.over(self, constant, input) or constant
end

function AddConstant:updateOutput(input)
  if self.inplace then
    self.output:set(input)
  end
  return self.output:add(input, term(self, input))
end

function AddConstant:updateGradInput(input, gradOutput)
  if not self.gradInput then
    return
  elseif self.inplace then
    input:csub(term(self, input))
    return self.gradInput:set(gradOutput)
  end
  return self.gradInput:resizeAs(gradOutput):copy(gradOutput)
end
