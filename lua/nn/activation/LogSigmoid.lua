-- nn.LogSigmoid()
-- -log(1 + exp(-x)) for each element.
require('nn.Module')
local passes = require('nn.passes')

local LogSigmoid, parent = torch.class('nn.LogSigmoid', 'nn.Module')

passes.from_input(LogSigmoid, 'LogSigmoid')

function LogSigmoid:clearState()
  return parent.clearState(nn.utils.clear(self, 'buffer'))
end
