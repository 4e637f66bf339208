-- The random initialisation that the sparse linear layers share.
local support = require('nn.support')

return function(weight, bias, inputs, stdv)
  local bound = support.bound(stdv, inputs)
  weight:uniform(-bound, bound)
  bias:uniform(-bound, bound):mul(1e-6)
end
