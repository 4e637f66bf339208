-- nn.SpatialSoftMax()
-- nn.SoftMax over the planes of CxHxW or NxCxHxW, at each pixel.
require('nn.Module')
local passes = require('nn.passes')

local SpatialSoftMax = torch.class('nn.SpatialSoftMax', 'nn.Module')

passes.from_output(SpatialSoftMax, 'SoftMax')
