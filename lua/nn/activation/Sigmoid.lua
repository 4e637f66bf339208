-- nn.Sigmoid()
-- 1 / (1 + exp(-x)) for each element.
require('nn.Module')
local passes = require('nn.passes')

local Sigmoid = torch.class('nn.Sigmoid', 'nn.Module')

passes.from_output(Sigmoid, 'Sigmoid')
