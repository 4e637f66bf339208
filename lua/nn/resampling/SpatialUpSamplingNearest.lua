-- nn.SpatialUpSamplingNearest(scale)
-- Turns each pixel of [batch x] planes x height x width into a square of scale x scale copies.
require('nn.Module')
local planes = require('nn.planes')
local upsampling = require('nn.resampling.upsampling')

local SpatialUpSamplingNearest = torch.class('nn.SpatialUpSamplingNearest', 'nn.Module')

function SpatialUpSamplingNearest:__init(scale)
  planes.set(self, 'scale_factor', scale)
  upsampling.init(self, scale, 4)
end

upsampling.add_passes(SpatialUpSamplingNearest, function()
  return 2, false
end)
