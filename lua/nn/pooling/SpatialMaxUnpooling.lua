-- nn.SpatialMaxUnpooling(pooling)
-- Puts each input element where `pooling`, an nn.SpatialMaxPooling whose stride is its kernel size,
-- last found its maximum. The rest of the output, which has the size of that layer's input, is zero.
require('nn.Module')
local common = require('nn.pooling.common')
local planes = require('nn.planes')

local Unpooling = torch.class('nn.SpatialMaxUnpooling', 'nn.Module')

function Unpooling:setParams()
  local pooling = self.pooling
  self.indices, self.oheight, self.owidth = pooling.indices, pooling.iheight, pooling.iwidth
end

local function arguments(m)
  common.follow_pooling(m)
  return common.indices(m), m.owidth, m.oheight
end

planes.delegate(Unpooling, 'SpatialMaxUnpooling', arguments)
common.add_unpooling(Unpooling, 'nn.SpatialMaxPooling', planes.SPATIAL)
