-- nn.SoftMax()
-- exp(x_i) / sum_j exp(x_j) over the classes of C, NxC, CxHxW or NxCxHxW.
require('nn.Module')
local passes = require('nn.passes')

local SoftMax = torch.class('nn.SoftMax', 'nn.Module')

passes.from_output(SoftMax, 'SoftMax')
require('nn.as_cudnn').softmax(SoftMax)
