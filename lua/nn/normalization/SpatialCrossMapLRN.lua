-- nn.SpatialCrossMapLRN(size [, alpha = 0.0001, beta = 0.75, k = 1])
-- Local response normalisation of [batch x] planes x height x width: x / scale^beta, where `scale`
-- is k + alpha / size * (the sum of x^2 at the same pixel of the `size` planes around x's).
require('nn.Module')
local planes = require('nn.planes')
local support = require('nn.support')

local LRN, parent = torch.class('nn.SpatialCrossMapLRN', 'nn.Module')
-- Models saved by Torch7 have the last two.
support.buffers(LRN, 'scale', 'paddedRatio', 'accumRatio')

function LRN:__init(size, alpha, beta, k)
  parent.__init(self)
  planes.set(self, 'size alpha beta k', size, alpha or 0.0001, beta or 0.75, k or 1)
end

local function arguments(m)
  m.scale = m.scale or m.output.new()
  return m.scale, m.size, m.alpha, m.beta, m.k
end

planes.delegate(LRN, 'SpatialCrossMapLRN', arguments)
