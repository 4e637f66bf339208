-- nn.SpatialConvolutionMM(nInputPlane, nOutputPlane, kW, kH [, dW = 1, dH = 1, padW = 0, padH = padW])
-- nn.SpatialConvolution whose `weight` is a matrix, nOutputPlane x (nInputPlane * kH * kW).
require('nn.Module')
local common = require('nn.convolution.common')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local Convolution = torch.class('nn.SpatialConvolutionMM', 'nn.Module')

function Convolution:__init(nInputPlane, nOutputPlane, kW, kH, ...)
  common.set_spatial(self, nInputPlane, nOutputPlane, kW, kH, ...)
  parameters.create(self, { nOutputPlane, nInputPlane * kH * kW }, { nOutputPlane })
end

common.delegate(Convolution, 'SpatialConvolutionMM', { 2, 2, 2 }, common.spatial_arguments)
common.add_image_methods(Convolution, planes.SPATIAL)
