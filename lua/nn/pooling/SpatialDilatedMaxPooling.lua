-- nn.SpatialDilatedMaxPooling(kW, kH [, dW, dH, padW, padH, dilationW = 1, dilationH = 1])
-- nn.SpatialMaxPooling whose windows take every dilationW-th column and dilationH-th row, so that
-- they span dilationW * (kW - 1) + 1 columns.
require('nn.SpatialMaxPooling')
local common = require('nn.pooling.common')
local planes = require('nn.planes')

local Pooling, parent = torch.class('nn.SpatialDilatedMaxPooling', 'nn.SpatialMaxPooling')

function Pooling:__init(kW, kH, dW, dH, padW, padH, dilationW, dilationH)
  parent.__init(self, kW, kH, dW, dH, padW, padH)
  planes.set(self, 'dilationW dilationH', dilationW or 1, dilationH or 1)
end

local function arguments(m)
  local indices = common.indices(m)
  return indices, m.kW, m.kH, m.dW, m.dH, m.padW, m.padH, m.dilationW, m.dilationH, m.ceil_mode
end

planes.delegate(Pooling, 'SpatialDilatedMaxPooling', arguments, common.prepare_spatial)
