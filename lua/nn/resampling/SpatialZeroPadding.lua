-- nn.SpatialZeroPadding(left [, right = left, top = left, bottom = left])
-- Surrounds each plane of [batch x] planes x height x width with zeros. A negative amount crops.
require('nn.Module')
local THNN = require('nn.THNN')
local padding = require('nn.resampling.padding')
local planes = require('nn.planes')

local SpatialZeroPadding = padding.define('SpatialZeroPadding')

-- Unlike its kin, it converts its input, and may be of an integer type, which has no THNN table.
function SpatialZeroPadding:updateOutput(input)
  planes.feature_dim(self, input, 2)
  local output = self.output
  local kernels, converted = output.THNN or THNN.kernels['torch.DoubleTensor'], input:typeAs(output)
  kernels.SpatialZeroPadding_updateOutput(converted, output, padding.amounts(self))
  return output
end
