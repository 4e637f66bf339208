-- nn.VolumetricMaxPooling(kT, kW, kH [, dT = kT, dW = kW, dH = kH, padT = 0, padW = 0, padH = 0])
-- nn.SpatialMaxPooling on [batch x] planes x time x height x width. The low three bytes of each of
-- `indices` hold the maximum's time, row and column within its window, from 0.
require('nn.Module')
local common = require('nn.pooling.common')
local planes = require('nn.planes')

local Pooling, parent = torch.class('nn.VolumetricMaxPooling', 'nn.Module')

-- What Torch7 writes into files. Version 1 had no `ceil_mode`.
Pooling.__version = 2

function Pooling:__init(kT, kW, kH, dT, dW, dH, padT, padW, padH)
  parent.__init(self)
  planes.set(self, 'kT kW kH dT dW dH', kT, kW, kH, dT or kT, dW or kW, dH or kH)
  planes.set(self, 'padT padW padH', padT or 0, padW or 0, padH or 0)
  self.ceil_mode = false
  self.indices = torch.LongTensor()
end

local function arguments(m)
  return common.indices(m), m.kT, m.kW, m.kH, m.dT, m.dW, m.dH, m.padT, m.padW, m.padH, m.ceil_mode
end

planes.delegate(Pooling, 'VolumetricMaxPooling', arguments, common.prepare_volumetric)
common.add_rounding(Pooling)
common.add_clearing(Pooling)
common.add_printing(Pooling, planes.VOLUMETRIC)
require('nn.as_cudnn').pooling(Pooling, { 'T', 'H', 'W' }, true)
