-- nn.VolumetricDropout([p = 0.5 [, stochasticInference]])
-- nn.SpatialDropout for the volumes of CxTxHxW or NxCxTxHxW.
local define = require('nn.dropout.planes')

define('nn.VolumetricDropout', 3, '5D (nbatch, nfeat, t, h, w) or 4D (nfeat, t, h, w)')
