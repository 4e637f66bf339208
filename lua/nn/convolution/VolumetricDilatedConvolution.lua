-- nn.VolumetricDilatedConvolution(nIn, nOut, kT, kW, kH [, dT, dW, dH, padT, padW, padH, dilT, dilW, dilH])
-- nn.VolumetricConvolution whose kernel takes every dilT-th frame, dilW-th column and dilH-th row.
-- The dilations default to 1.
require('nn.VolumetricConvolution')
local common = require('nn.convolution.common')
local planes = require('nn.planes')

local Convolution, parent =
  torch.class('nn.VolumetricDilatedConvolution', 'nn.VolumetricConvolution')

function Convolution:__init(nIn, nOut, kT, kW, kH, dT, dW, dH, padT, padW, padH, dilT, dilW, dilH)
  parent.__init(self, nIn, nOut, kT, kW, kH, dT, dW, dH, padT, padW, padH)
  planes.set(self, 'dilationT dilationW dilationH', dilT or 1, dilW or 1, dilH or 1)
end

local function arguments(m, ...)
  -- stylua: ignore
  return m.kT, m.kW, m.kH, m.dT, m.dW, m.dH, m.padT, m.padW, m.padH,
    m.dilationT, m.dilationW, m.dilationH, ...
end

common.delegate(Convolution, 'VolumetricDilatedConvolution', { 2, 1, 2 }, arguments)
