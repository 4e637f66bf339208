-- nn.SoftSign()
-- x / (1 + |x|) for each element.
require('nn.Module')
local support = require('nn.support')

local SoftSign = torch.class('nn.SoftSign', 'nn.Module')
support.buffers(SoftSign, 'temp', 'tempgrad')

-- 1 + |x|, in the buffer of this name.
local function denominator(self, name, x)
  self[name] = self[name] or x.new()
  return self[name]:abs(x):add(1)
end

function SoftSign:updateOutput(input)
  return self.output:cdiv(input, denominator(self, 'temp', input))
end

function SoftSign:updateGradInput(input, gradOutput)
  local squared = denominator(self, 'tempgrad', input):pow(2)
  return self.gradInput:cdiv(gradOutput, squared):resizeAs(input)
end
