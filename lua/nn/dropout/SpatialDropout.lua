-- nn.SpatialDropout([p = 0.5 [, stochasticInference]])
-- In training, zeroes each plane of CxHxW or NxCxHxW with probability p. Evaluation multiplies by
-- 1 - p, or with `stochasticInference` drops planes too.
local define = require('nn.dropout.planes')

define('nn.SpatialDropout', 2, '4D (nbatch, nfeat, h, w) or 3D (nfeat, h, w)')
