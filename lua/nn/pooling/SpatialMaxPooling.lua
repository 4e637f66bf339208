-- nn.SpatialMaxPooling(kW, kH [, dW = kW, dH = kH, padW = 0, padH = 0])
-- The maximum of each kH x kW window of [batch x] planes x height x width, passing over NaN.
-- The output's width is floor((width + 2 * padW - kW) / dW) + 1, and likewise its height; ceil()
-- rounds up instead. `indices` holds each maximum's place in its plane.
require('nn.Module')
local common = require('nn.pooling.common')
local planes = require('nn.planes')

local SpatialMaxPooling, parent = torch.class('nn.SpatialMaxPooling', 'nn.Module')

function SpatialMaxPooling:__init(kW, kH, dW, dH, padW, padH)
  parent.__init(self)
  planes.set(self, 'kW kH dW dH padW padH', kW, kH, dW or kW, dH or kH, padW or 0, padH or 0)
  self.ceil_mode = false
  self.indices = torch.LongTensor()
end

local function arguments(m)
  return common.indices(m), m.kW, m.kH, m.dW, m.dH, m.padW, m.padH, m.ceil_mode
end

planes.delegate(SpatialMaxPooling, 'SpatialMaxPooling', arguments, common.prepare_spatial)
common.add_rounding(SpatialMaxPooling)
common.add_clearing(SpatialMaxPooling)
common.add_printing(SpatialMaxPooling, planes.SPATIAL)
require('nn.as_cudnn').pooling(SpatialMaxPooling, { 'H', 'W' }, true)
