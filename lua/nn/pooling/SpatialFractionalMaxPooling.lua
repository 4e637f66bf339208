-- nn.SpatialFractionalMaxPooling(kW, kH, outW, outH)
-- Max pooling of [batch x] planes x height x width to outH x outW, with kH x kW windows at random
-- steps (Graham, arXiv:1412.6071). Numbers below 1 in place of outW and outH are ratios of the
-- input's size. Each pass draws new steps, until you call fixPoolingRegions().
require('nn.Module')
local planes = require('nn.planes')

require('nn.pooling.fractional').define('SpatialFractionalMaxPooling', planes.SPATIAL)
