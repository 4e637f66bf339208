-- nn.Square()
-- x^2 for each element.
require('nn.Module')
local passes = require('nn.passes')

local Square = torch.class('nn.Square', 'nn.Module')

passes.from_input(Square, 'Square')
