-- nn.LayerNormalization(size [, bias, eps, affine])
-- Gives a vector, or each row of a matrix, a mean of 0 and a variance of 1. Unless `affine` is
-- false, it then applies a learnt gain, initially 1, and a learnt bias, initially `bias` or 0.
require('nn.Sequential')

local LayerNormalization, parent = torch.class('nn.LayerNormalization', 'nn.Sequential')

function LayerNormalization:__init(size, bias, eps, affine)
  parent.__init(self)
  local mean = nn.Sequential():add(nn.Mean(1, 1)):add(nn.Replicate(size, 1, 1))
  self:add(nn.ConcatTable():add(nn.Identity()):add(mean)):add(nn.CSubTable())
  self:add(nn.Normalize(2, eps)):add(nn.MulConstant(math.sqrt(size)))
  if affine ~= false then
    local shift, gain = nn.Add(size, false), nn.CMul(size)
    shift.bias:fill(bias or 0)
    gain.weight:fill(1)
    self:add(gain):add(shift)
  end
end
