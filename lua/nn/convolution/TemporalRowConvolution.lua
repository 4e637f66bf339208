-- nn.TemporalRowConvolution(inputFrameSize, kW [, dW = 1, featFirst = false])
-- Convolves each feature of [batch x] frames x inputFrameSize in time, on its own:
-- output[t][f] = bias[f] + sum of weight[f][1][k] * input[dW * (t - 1) + k][f]. With `featFirst`,
-- features come before frames in the input and the output.
require('nn.Module')
local common = require('nn.convolution.common')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local Convolution, parent = torch.class('nn.TemporalRowConvolution', 'nn.Module')

function Convolution:__init(inputFrameSize, kW, dW, featFirst)
  parent.__init(self)
  planes.set(self, 'inputFrameSize kW dW', inputFrameSize, kW, dW or 1)
  self.featFirst = featFirst or false
  parameters.create(self, { inputFrameSize, 1, kW }, { inputFrameSize })
end

local function arguments(m, ...)
  return m.kW, m.dW, 0, m.featFirst, ...
end

common.delegate(Convolution, 'TemporalRowConvolution', { 2, 2, 2 }, arguments)
common.add_methods(Convolution, planes.TEMPORAL, 'inputFrameSize')

function Convolution:__tostring__()
  local stride = self.dW ~= 1 and (', %d'):format(self.dW) or ''
  local suffix = self.bias and '' or ' without bias'
  return ('%s(%d, %d%s)%s'):format(torch.type(self), self.inputFrameSize, self.kW, stride, suffix)
end
