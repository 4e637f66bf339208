-- nn.SpatialAdaptiveAveragePooling(W, H)
-- Average pooling of [batch x] planes x height x width to H x W, over the windows of
-- nn.SpatialAdaptiveMaxPooling.
require('nn.Module')
local common = require('nn.pooling.common')
local planes = require('nn.planes')

local Pooling, parent = torch.class('nn.SpatialAdaptiveAveragePooling', 'nn.Module')

function Pooling:__init(W, H)
  parent.__init(self)
  planes.set(self, 'W H', W, H)
end

-- The backward kernel ignores them.
local function arguments(m)
  return m.W, m.H
end

planes.delegate(Pooling, 'SpatialAdaptiveAveragePooling', arguments)
common.add_empty(Pooling)
