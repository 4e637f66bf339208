-- nn.MulConstant(constant [, inplace])
-- y = constant * x. In place, the input is overwritten, and restored by the backward pass unless
-- the constant is 0.
require('nn.Module')
local flags = require('nn.activation.flags')
local raise = require('luatorch.errors').raise

local MulConstant, parent = torch.class('nn.MulConstant', 'nn.Module')

function MulConstant:__init(constant, inplace)
  parent.__init(self)
  if type(constant) ~= 'number' then
    raise('input is not scalar! (nn.MulConstant expected a number, got %s)', torch.type(constant))
  end
  self.constant_scalar, self.inplace = constant, flags.inplace(inplace)
end

function MulConstant:updateOutput(input)
  if self.inplace then
    self.output:set(input)
  end
  return self.output:mul(input, self.constant_scalar)
end

function MulConstant:updateGradInput(input, gradOutput)
  if not self.gradInput then
    return
  elseif self.inplace then
    self.gradInput:set(gradOutput)
    if self.constant_scalar ~= 0 then
      input:div(self.constant_scalar)
    end
  end
  return self.gradInput:mul(gradOutput, self.constant_scalar)
end
