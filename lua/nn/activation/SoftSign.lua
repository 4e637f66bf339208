-- nn.SoftSign()
-- x / (1 + |x|) for each element.
require('nn.Module')

local SoftSign, parent = torch.class('nn.SoftSign', 'nn.Module')

function SoftSign:updateOutput(input)
  self.temp = (self.temp or input.new()):abs(input):add(1)
  return self.output:cdiv(input, self.temp)
end

function SoftSign:updateGradInput(input, gradOutput)
  self.tempgrad = (self.tempgrad or input.new()):abs(input):add(1):pow(2)
  return self.gradInput:resizeAs(input):copy(gradOutput):cdiv(self.tempgrad)
end

function SoftSign:clearState()
  return parent.clearState(nn.utils.clear(self, 'temp', 'tempgrad'))
end
