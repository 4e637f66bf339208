-- nn.SpatialSubSampling(nInputPlane, kW, kH [, dW = 1, dH = 1])
-- weight[p] * (the sum of each kH x kW window of plane p) + bias[p], on
-- [batch x] nInputPlane x height x width.
require('nn.Module')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local SpatialSubSampling, parent = torch.class('nn.SpatialSubSampling', 'nn.Module')

function SpatialSubSampling:__init(nInputPlane, kW, kH, dW, dH)
  parent.__init(self)
  planes.set(self, 'nInputPlane kW kH dW dH', nInputPlane, kW, kH, dW or 1, dH or 1)
  parameters.create(self, { nInputPlane }, { nInputPlane })
end

local function window(m)
  return m.kW, m.kH, m.dW, m.dH
end

local function feature_dim(m, input)
  return planes.feature_dim(m, input, 2)
end

require('nn.pooling.subsampling').define(SpatialSubSampling, window, feature_dim)
