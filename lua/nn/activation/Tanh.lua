-- nn.Tanh()
-- tanh(x) for each element.
require('nn.Module')
local passes = require('nn.passes')

local Tanh = torch.class('nn.Tanh', 'nn.Module')

passes.from_output(Tanh, 'Tanh')
