-- nn.SpatialDilatedConvolution(nInputPlane, nOutputPlane, kW, kH [, dW, dH, padW, padH, dilW, dilH])
-- nn.SpatialConvolution whose kernel takes every dilW-th column and dilH-th row, so that it spans
-- dilW * (kW - 1) + 1 columns. The dilations default to 1.
require('nn.SpatialConvolution')
local common = require('nn.convolution.common')
local planes = require('nn.planes')

local Convolution, parent = torch.class('nn.SpatialDilatedConvolution', 'nn.SpatialConvolution')

function Convolution:__init(nInputPlane, nOutputPlane, kW, kH, dW, dH, padW, padH, dilW, dilH)
  parent.__init(self, nInputPlane, nOutputPlane, kW, kH, dW, dH, padW, padH)
  planes.set(self, 'dilationW dilationH', dilW or 1, dilH or 1)
end

local function arguments(m, ...)
  return common.spatial_arguments(m, m.dilationW, m.dilationH, ...)
end

common.delegate(Convolution, 'SpatialDilatedConvolution', { 2, 1, 2 }, arguments)
