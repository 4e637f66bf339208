-- nn.VolumetricMaxUnpooling(pooling)
-- nn.SpatialMaxUnpooling for an nn.VolumetricMaxPooling.
require('nn.Module')
local common = require('nn.pooling.common')
local planes = require('nn.planes')

local Unpooling = torch.class('nn.VolumetricMaxUnpooling', 'nn.Module')

function Unpooling:setParams()
  local pooling = self.pooling
  self.indices = pooling.indices
  self.otime, self.oheight, self.owidth = pooling.itime, pooling.iheight, pooling.iwidth
  self.dT, self.dW, self.dH = pooling.dT, pooling.dW, pooling.dH
  self.padT, self.padW, self.padH = pooling.padT, pooling.padW, pooling.padH
end

local function arguments(m)
  common.follow_pooling(m)
  return common.indices(m), m.otime, m.owidth, m.oheight, m.dT, m.dW, m.dH, m.padT, m.padW, m.padH
end

planes.delegate(Unpooling, 'VolumetricMaxUnpooling', arguments)
common.add_unpooling(Unpooling, 'nn.VolumetricMaxPooling', planes.VOLUMETRIC)
