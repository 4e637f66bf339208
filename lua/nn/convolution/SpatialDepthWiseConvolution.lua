-- nn.SpatialDepthWiseConvolution(nInputPlane, nOutputPlane, kW, kH [, dW, dH, padW, padH])
-- Convolves each input plane on its own with nOutputPlane kernels: output plane
-- (i - 1) * nOutputPlane + o is input plane i under weight[o][i], plus bias[o][i]. The defaults and
-- sizes are nn.SpatialConvolution's. The weight is a matrix until the first forward pass.
require('nn.Module')
local common = require('nn.convolution.common')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local Convolution = torch.class('nn.SpatialDepthWiseConvolution', 'nn.Module')

function Convolution:__init(inputs, outputs, kW, kH, ...)
  common.set_spatial(self, inputs, outputs, kW, kH, ...)
  parameters.create(self, { outputs, inputs * kH * kW }, { outputs, inputs })
end

common.delegate(Convolution, 'SpatialDepthWiseConvolution', { 2, 2, 2 }, common.spatial_arguments)
common.unfold_weights(Convolution)
common.add_image_methods(Convolution, planes.SPATIAL)
