-- nn.VolumetricConvolution(nInputPlane, nOutputPlane, kT, kW, kH [, dT, dW, dH, padT, padW, padH])
-- nn.SpatialConvolution on [batch x] nInputPlane x time x height x width, with a `weight` of size
-- nOutputPlane x nInputPlane x kT x kH x kW. Strides default to 1, padT to 0, and each other
-- padding to the one before it.
require('nn.Module')
local common = require('nn.convolution.common')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local Convolution, parent = torch.class('nn.VolumetricConvolution', 'nn.Module')

function Convolution:__init(nInputPlane, nOutputPlane, kT, kW, kH, dT, dW, dH, padT, padW, padH)
  parent.__init(self)
  planes.set(self, 'nInputPlane nOutputPlane kT kW kH', nInputPlane, nOutputPlane, kT, kW, kH)
  planes.set(self, 'dT dW dH padT', dT or 1, dW or 1, dH or 1, padT or 0)
  planes.set(self, 'padW padH', padW or self.padT, padH or padW or self.padT)
  parameters.create(self, { nOutputPlane, nInputPlane, kT, kH, kW }, { nOutputPlane })
end

-- Old models have no padding.
local function arguments(m, ...)
  return m.kT, m.kW, m.kH, m.dT, m.dW, m.dH, m.padT or 0, m.padW or 0, m.padH or 0, ...
end

common.delegate(Convolution, 'VolumetricConvolutionMM', { 1, 2, 1 }, arguments)
common.add_image_methods(Convolution, planes.VOLUMETRIC)
