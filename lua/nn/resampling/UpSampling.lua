-- nn.UpSampling(scale | {[odepth = D,] oheight = H, owidth = W} [, mode = 'nearest'])
-- Resizes batch x planes x [depth x] height x width as nn.SpatialUpSamplingNearest does or, if
-- `mode` is 'linear', as nn.SpatialUpSamplingBilinear. Only that mode takes a table of sizes.
require('nn.Module')
local failure = require('nn.failure')
local raise = require('luatorch.errors').raise
local upsampling = require('nn.resampling.upsampling')

local UpSampling = torch.class('nn.UpSampling', 'nn.Module')

local LINEAR = { linear = true, bilinear = true, trilinear = true }

function UpSampling:__init(scale, mode)
  upsampling.init(self, scale, 5)
  self.mode = LINEAR[tostring(mode):lower()] and 'linear' or 'nearest'
  if self.mode == 'nearest' and not self.scale_factor then
    raise('Nearest neighbour upsampling requires a scale_factor')
  end
end

upsampling.add_passes(UpSampling, function(self, input)
  if not torch.isTensor(input) or input:dim() ~= 4 and input:dim() ~= 5 then
    failure.expected(self, input, 'a 4D or 5D tensor')
  end
  return input:dim() - 2, self.mode == 'linear'
end)

function UpSampling:__tostring__()
  local size = self.scale_factor and ('%dx'):format(self.scale_factor)
    or (self.odepth and ('%dx'):format(self.odepth) or '')
      .. ('%dx%d'):format(self.oheight, self.owidth)
  return ('%s(%s, %s)'):format(torch.type(self), size, self.mode)
end
