-- nn.VolumetricFractionalMaxPooling(kT, kW, kH, outT, outW, outH)
-- nn.SpatialFractionalMaxPooling in 3D. Unlike other volumetric layers, it takes time last:
-- [batch x] planes x height x width x time.
require('nn.Module')
local planes = require('nn.planes')

require('nn.pooling.fractional').define('VolumetricFractionalMaxPooling', planes.VOLUMETRIC)
