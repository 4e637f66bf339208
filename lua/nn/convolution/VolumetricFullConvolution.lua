-- nn.VolumetricFullConvolution(nIn, nOut, kT, kW, kH [, dT, dW, dH, padT, padW, padH, adjT, adjW, adjH])
-- nn.SpatialFullConvolution on [batch x] nIn x time x height x width, with a `weight` of size
-- nIn x nOut x kT x kH x kW.
require('nn.Module')
local full = require('nn.convolution.full')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local Convolution, parent = torch.class('nn.VolumetricFullConvolution', 'nn.Module')

function Convolution:__init(nIn, nOut, kT, kW, kH, dT, dW, dH, padT, padW, padH, adjT, adjW, adjH)
  parent.__init(self)
  planes.set(self, 'nInputPlane nOutputPlane kT kW kH', nIn, nOut, kT, kW, kH)
  planes.set(self, 'dT dW dH', dT or 1, dW or 1, dH or 1)
  planes.set(self, 'padT padW padH', padT or 0, padW or 0, padH or 0)
  planes.set(self, 'adjT adjW adjH', adjT or 0, adjW or 0, adjH or 0)
  full.check(self, planes.VOLUMETRIC)
  self.ones, self.finput, self.fgradInput = torch.Tensor(), torch.Tensor(), torch.Tensor()
  parameters.create(self, { nIn, nOut, kT, kH, kW }, { nOut })
end

local function arguments(m, adjustments, ...)
  local adjT, adjW, adjH = adjustments[1], adjustments[2], adjustments[3]
  return m.dT, m.dW, m.dH, m.padT, m.padW, m.padH, adjT, adjW, adjH, ...
end

full.define(Convolution, 'VolumetricFullConvolution', planes.VOLUMETRIC, { 2, 2, 2 }, arguments)
