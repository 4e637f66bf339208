-- nn.TemporalConvolution(inputFrameSize, outputFrameSize, kW [, dW = 1])
-- A linear map of each kW consecutive frames of [batch x] frames x inputFrameSize, every dW frames.
-- The `weight` is outputFrameSize x (kW * inputFrameSize), and there are
-- floor((frames - kW) / dW) + 1 output frames.
require('nn.Module')
local common = require('nn.convolution.common')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local Convolution, parent = torch.class('nn.TemporalConvolution', 'nn.Module')

function Convolution:__init(inputs, outputs, kW, dW)
  parent.__init(self)
  planes.set(self, 'inputFrameSize outputFrameSize kW dW', inputs, outputs, kW, dW or 1)
  parameters.create(self, { outputs, inputs * kW }, { outputs })
end

-- Only cudnn's layer has `padH`, its number of zero frames at each end.
local function arguments(m, ...)
  return m.kW, m.dW, m.padH or 0, ...
end

common.delegate(Convolution, 'TemporalPaddedConvolution', { 0, 0, 0 }, arguments)
common.add_methods(Convolution, planes.TEMPORAL, 'inputFrameSize')
