-- nn.LayerNormalization(size [, bias, eps, affine])
-- Gives a vector, or each row of a matrix, a mean of 0 and a variance of 1. Unless `affine` is
-- false, it then applies a learnt gain, initially 1, and a learnt bias, initially `bias` or 0.
require('nn.Sequential')
local build = require('nn.build')

local LayerNormalization, parent = torch.class('nn.LayerNormalization', 'nn.Sequential')

local function starting_at(value, layer)
  layer:parameters()[1]:fill(value)
  return layer
end

-- Saved models hold these layers in this order.
function LayerNormalization:__init(size, bias, eps, affine)
  parent.__init(self)
  local mean = build.sequence(nn.Mean(1, 1), nn.Replicate(size, 1, 1))
  build.fill(self, build.fill(nn.ConcatTable(), nn.Identity(), mean), nn.CSubTable())
  -- A centred vector with a norm of sqrt(size) has a variance of 1.
  build.fill(self, nn.Normalize(2, eps), nn.MulConstant(math.sqrt(size)))
  if affine ~= false then
    local shift = starting_at(bias or 0, nn.Add(size, false))
    build.fill(self, starting_at(1, nn.CMul(size)), shift)
  end
end
