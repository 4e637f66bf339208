-- nn.TemporalSubSampling(inputFrameSize, kW [, dW = 1])
-- weight[f] * (the sum of feature f over kW frames) + bias[f], every dW frames of
-- [batch x] frames x inputFrameSize.
require('nn.Module')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local TemporalSubSampling, parent = torch.class('nn.TemporalSubSampling', 'nn.Module')

function TemporalSubSampling:__init(inputFrameSize, kW, dW)
  parent.__init(self)
  planes.set(self, 'inputFrameSize kW dW', inputFrameSize, kW, dW or 1)
  parameters.create(self, { inputFrameSize }, { inputFrameSize })
end

-- Frames are rows.
local function window(m)
  return 1, m.kW, 1, m.dW
end

local function feature_dim(m, input)
  return planes.feature_dim(m, input, 1) + 1
end

require('nn.pooling.subsampling').define(TemporalSubSampling, window, feature_dim)
