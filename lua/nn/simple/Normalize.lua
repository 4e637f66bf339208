-- nn.Normalize(p [, eps])
-- y = x / (sum(|x|^p) + eps)^(1/p), for a vector or each row of a matrix. For p = math.huge the
-- divisor is max(|x|) + eps. eps is 1e-10 by default.
require('nn.Module')
local indices_for = require('nn.indices')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local rows = support.rows

local Normalize, parent = torch.class('nn.Normalize', 'nn.Module')
support.scratch(Normalize, 'norm', 'buffer', '_indices')

function Normalize:__init(p, eps)
  parent.__init(self)
  if not p then
    raise('p-norm not provided')
  elseif p <= 0 then
    raise('%s-norm not supported', p)
  end
  self.p, self.eps = p, eps or 1e-10
end

function Normalize:updateOutput(input)
  support.require_features(self, input)
  local x, p = rows(input), self.p
  local norm, buffer = self.norm or x.new(), self.buffer or x.new()
  self.norm, self.buffer = norm, buffer
  if p == math.huge then
    self._indices = indices_for(input, self._indices)
    torch.max(norm, self._indices, buffer:abs(x), 2):add(self.eps)
  else
    local powers = p == 2 and buffer:cmul(x, x) or buffer:abs(x):pow(p)
    norm:sum(powers, 2):add(self.eps):pow(1 / p)
  end
  return self.output:cdiv(input, norm:expandAs(x))
end

-- The derivative of each row's divisor.
local function slopes(self, x)
  if self.p == math.huge then
    return self.buffer:zero():scatter(2, self._indices, x:gather(2, self._indices):sign())
  end
  local y = self.buffer:cdiv(x, self.norm:expandAs(x))
  if self.p == 2 then
    return y
  end
  return y:abs():pow(self.p - 1):maskedFill(x:eq(0), 0):cmul(torch.sign(x))
end

function Normalize:updateGradInput(input, gradOutput)
  local x = rows(input)
  local along = self.buffer:cmul(x, gradOutput):sum(2):cdiv(self.norm)
  self.gradInput:addcmul(gradOutput, -1, along:expandAs(x), slopes(self, x))
  return self.gradInput:cdiv(self.norm:expandAs(x))
end

function Normalize:__tostring__()
  return (self.p % 1 == 0 and '%s(%d)' or '%s(%f)'):format(torch.type(self), self.p)
end
