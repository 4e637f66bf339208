-- nn.SpatialLogSoftMax()
-- nn.LogSoftMax over the planes of CxHxW or NxCxHxW, at each pixel.
require('nn.Module')
local passes = require('nn.passes')

local SpatialLogSoftMax = torch.class('nn.SpatialLogSoftMax', 'nn.Module')

passes.from_output(SpatialLogSoftMax, 'LogSoftMax')
