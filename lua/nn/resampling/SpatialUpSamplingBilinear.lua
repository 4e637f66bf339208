-- nn.SpatialUpSamplingBilinear(scale | {oheight = H, owidth = W})
-- Resizes [batch x] planes x height x width by a whole `scale`, or to H x W, with bilinear
-- interpolation. The corner pixels of the input and the output coincide.
require('nn.Module')
local upsampling = require('nn.resampling.upsampling')

local Bilinear = torch.class('nn.SpatialUpSamplingBilinear', 'nn.Module')

function Bilinear:__init(scale)
  upsampling.init(self, scale, 4)
end

upsampling.add_passes(Bilinear, function()
  return 2, true
end)

function Bilinear:__tostring__()
  local size = self.scale_factor or ('%d, %d'):format(self.oheight, self.owidth)
  return ('%s(%s)'):format(torch.type(self), size)
end
