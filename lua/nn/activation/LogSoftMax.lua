-- nn.LogSoftMax()
-- x_i - log(sum_j exp(x_j)) over the classes of C, NxC, CxHxW or NxCxHxW.
require('nn.Module')
local passes = require('nn.passes')

local LogSoftMax = torch.class('nn.LogSoftMax', 'nn.Module')

passes.from_output(LogSoftMax, 'LogSoftMax')
require('nn.as_cudnn').softmax(LogSoftMax)
