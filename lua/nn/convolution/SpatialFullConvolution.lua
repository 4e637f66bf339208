-- nn.SpatialFullConvolution(nInputPlane, nOutputPlane, kW, kH [, dW, dH, padW, padH, adjW, adjH])
-- The transpose of nn.SpatialConvolution, with a `weight` of size
-- nInputPlane x nOutputPlane x kH x kW (with `groups`, the second size is nOutputPlane / groups).
-- The output's width is (width - 1) * dW - 2 * padW + kW + adjW, and likewise its height. Strides
-- default to 1, the rest to 0. Given {input, template}, it chooses the adjustments that give the
-- template's size.
require('nn.Module')
local common = require('nn.convolution.common')
local full = require('nn.convolution.full')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local Convolution = torch.class('nn.SpatialFullConvolution', 'nn.Module')

function Convolution:__init(nInputPlane, nOutputPlane, kW, kH, dW, dH, padW, padH, adjW, adjH)
  common.set_spatial(self, nInputPlane, nOutputPlane, kW, kH, dW, dH, padW, padH or 0)
  planes.set(self, 'adjW adjH', adjW or 0, adjH or 0)
  full.check(self, planes.SPATIAL)
  self.ones = torch.Tensor()
  parameters.create(self, { nInputPlane, nOutputPlane, kH, kW }, { nOutputPlane })
end

local function arguments(m, adjustments, ...)
  return common.spatial_arguments(m, adjustments[1], adjustments[2], ...)
end

full.define(Convolution, 'SpatialFullConvolution', planes.SPATIAL, { 2, 1, 2 }, arguments)
