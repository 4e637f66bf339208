-- Defines a dropout class that drops whole planes, each with `dims` dimensions.
require('nn.Dropout')
local passes = require('nn.passes')
local raise = require('luatorch.errors').raise

return function(name, dims, shapes)
  local class, parent = torch.class(name, 'nn.Module')

  function class:__init(p, stochasticInference)
    parent.__init(self)
    self.p = p or 0.5
    self.train = true
    self.stochastic_inference = stochasticInference or false
    self.noise = torch.Tensor()
  end

  function class:updateOutput(input)
    passes.tensor(self, input, 'input')
    if not (self.train or self.stochastic_inference) then
      return self.output:mul(input, 1 - self.p)
    elseif input:dim() ~= dims + 1 and input:dim() ~= dims + 2 then
      raise('Input must be %s, got %dD', shapes, input:dim())
    end
    local sizes = input:size()
    for d = input:dim() - dims + 1, input:dim() do
      sizes[d] = 1
    end
    self.noise:resize(sizes):bernoulli(1 - self.p)
    return self.output:cmul(input, self.noise:expandAs(input))
  end

  function class:updateGradInput(input, gradOutput)
    if not self.train then
      raise('backprop only defined while training')
    end
    return self.gradInput:cmul(gradOutput, self.noise:expandAs(input))
  end

  class.setp = nn.Dropout.setp
  class.clearState = nn.Dropout.clearState
  class.__tostring__ = nn.Dropout.__tostring__
end
