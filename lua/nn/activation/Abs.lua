-- nn.Abs()
-- |x| for each element. The slope at 0 is 1.
require('nn.Module')
local passes = require('nn.passes')

local Abs = torch.class('nn.Abs', 'nn.Module')

passes.from_input(Abs, 'Abs')
