-- nn.VolumetricAveragePooling(kT, kW, kH [, dT = kT, dW = kW, dH = kH])
-- The mean of each kT x kH x kW window of [batch x] planes x time x height x width.
require('nn.Module')
local common = require('nn.pooling.common')
local planes = require('nn.planes')

local Pooling, parent = torch.class('nn.VolumetricAveragePooling', 'nn.Module')

function Pooling:__init(kT, kW, kH, dT, dW, dH)
  parent.__init(self)
  planes.set(self, 'kT kW kH dT dW dH', kT, kW, kH, dT or kT, dW or kW, dH or kH)
end

-- Only models converted from cudnn have padding.
local function arguments(m)
  return m.kT, m.kW, m.kH, m.dT, m.dW, m.dH, m.padT or 0, m.padW or 0, m.padH or 0, false, true
end

planes.delegate(Pooling, 'VolumetricAveragePooling', arguments)
common.add_empty(Pooling)
common.add_printing(Pooling, planes.VOLUMETRIC)
require('nn.as_cudnn').pooling(Pooling, { 'T', 'H', 'W' })
