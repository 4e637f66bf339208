-- nn.SpatialConvolution(nInputPlane, nOutputPlane, kW, kH [, dW = 1, dH = 1, padW = 0, padH = padW])
-- Cross-correlates [batch x] nInputPlane x height x width with a `weight` of size
-- nOutputPlane x nInputPlane x kH x kW, and adds a `bias` unless you call noBias(). The output's
-- width is floor((width + 2 * padW - kW) / dW) + 1, and likewise its height. If you set `groups`,
-- the planes form that many separate convolutions, and the weight's second size is
-- nInputPlane / groups.
require('nn.Module')
local common = require('nn.convolution.common')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local SpatialConvolution = torch.class('nn.SpatialConvolution', 'nn.Module')

function SpatialConvolution:__init(nInputPlane, nOutputPlane, kW, kH, ...)
  common.set_spatial(self, nInputPlane, nOutputPlane, kW, kH, ...)
  parameters.create(self, { nOutputPlane, nInputPlane, kH, kW }, { nOutputPlane })
end

common.delegate(SpatialConvolution, 'SpatialConvolutionMM', { 2, 2, 2 }, common.spatial_arguments)
common.unfold_weights(SpatialConvolution)
common.add_image_methods(SpatialConvolution, planes.SPATIAL)
