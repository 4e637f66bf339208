-- nn.SpatialReflectionPadding(left [, right = left, top = left, bottom = left])
-- Extends each plane of [batch x] planes x height x width with its mirror image, the edge itself
-- not repeated: 1 2 3 becomes 3 2 1 2 3 2 1. A negative amount crops.
require('nn.Module')

require('nn.resampling.padding').define('SpatialReflectionPadding')
