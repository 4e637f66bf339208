-- nn.VolumetricDilatedMaxPooling(kT, kW, kH [, dT, dW, dH, padT, padW, padH, dilT, dilW, dilH])
-- nn.VolumetricMaxPooling whose windows take every dilT-th frame, dilW-th column and dilH-th row.
-- The dilations default to 1.
require('nn.VolumetricMaxPooling')
local common = require('nn.pooling.common')
local planes = require('nn.planes')

local Pooling, parent = torch.class('nn.VolumetricDilatedMaxPooling', 'nn.VolumetricMaxPooling')

function Pooling:__init(kT, kW, kH, dT, dW, dH, padT, padW, padH, dilT, dilW, dilH)
  parent.__init(self, kT, kW, kH, dT, dW, dH, padT, padW, padH)
  planes.set(self, 'dilationT dilationW dilationH', dilT or 1, dilW or 1, dilH or 1)
end

local function arguments(m)
  -- stylua: ignore
  return common.indices(m), m.kT, m.kW, m.kH, m.dT, m.dW, m.dH, m.padT, m.padW, m.padH,
    m.dilationT, m.dilationW, m.dilationH, m.ceil_mode
end

planes.delegate(Pooling, 'VolumetricDilatedMaxPooling', arguments, common.prepare_volumetric)
