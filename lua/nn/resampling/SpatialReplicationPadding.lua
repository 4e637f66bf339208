-- nn.SpatialReplicationPadding(left [, right = left, top = left, bottom = left])
-- Extends each plane of [batch x] planes x height x width by repeating its edges. A negative amount
-- crops.
require('nn.Module')

require('nn.resampling.padding').define('SpatialReplicationPadding')
