-- nn.SpatialAdaptiveMaxPooling(W, H)
-- Max pooling of [batch x] planes x height x width to H x W, whatever the input's size. Counting
-- from 0, window j covers columns floor(j * width / W) up to ceil((j + 1) * width / W). `indices[1]`
-- and `indices[2]` hold each maximum's row and column within its window.
require('nn.Module')
local common = require('nn.pooling.common')
local planes = require('nn.planes')

local Pooling, parent = torch.class('nn.SpatialAdaptiveMaxPooling', 'nn.Module')

function Pooling:__init(W, H)
  parent.__init(self)
  planes.set(self, 'W H', W, H)
end

-- The backward kernel ignores the sizes.
local function arguments(m)
  return common.indices(m), m.W, m.H
end

planes.delegate(Pooling, 'SpatialAdaptiveMaxPooling', arguments, common.prepare_indices)
common.add_clearing(Pooling)
