-- nn.Dropout([p = 0.5 [, v1 [, inplace [, stochasticInference]]]])
-- In training, zeroes each element with probability p and divides the others by 1 - p. With `v1`,
-- evaluation multiplies by 1 - p instead. With `stochasticInference`, evaluation drops elements too.
require('nn.Module')
local passes = require('nn.passes')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local Dropout, parent = torch.class('nn.Dropout', 'nn.Module')
support.buffers(Dropout, 'noise')

function Dropout:__init(p, v1, inplace, stochasticInference)
  parent.__init(self)
  self.p = p or 0.5
  if self.p < 0 or self.p >= 1 then
    raise('<Dropout> illegal percentage, must be 0 <= p < 1, got %s', self.p)
  end
  self.train = true
  self.inplace = inplace
  self.stochastic_inference = stochasticInference or false
  self.v2 = not v1
  self.noise = torch.Tensor()
end

local function is_expanded(tensor)
  for d = 1, tensor:dim() do
    if tensor:stride(d) == 0 then
      return true
    end
  end
  return false
end

-- result = source * factor, where the factor is the noise or else what evaluation calls for.
local function scale(self, result, source, noisy)
  if self.inplace then
    source = result:set(is_expanded(source) and source:clone() or source)
  end
  if self.p > 0 and noisy then
    return result:cmul(source, self.noise)
  elseif self.p > 0 and not self.v2 then
    return result:mul(source, 1 - self.p)
  end
  return self.inplace and result or result:resizeAs(source):copy(source)
end

function Dropout:updateOutput(input)
  passes.tensor(self, input, 'input')
  local noisy = self.train or self.stochastic_inference
  if self.p > 0 and noisy then
    self.noise:resizeAs(input):bernoulli(1 - self.p)
    if self.v2 then
      self.noise:div(1 - self.p)
    end
  end
  return scale(self, self.output, input, noisy)
end

function Dropout:updateGradInput(_, gradOutput)
  return scale(self, self.gradInput, passes.tensor(self, gradOutput, 'gradOutput'), self.train)
end

function Dropout:setp(p)
  self.p = p
end

function Dropout:__tostring__()
  return ('%s(%f)'):format(torch.type(self), self.p)
end
