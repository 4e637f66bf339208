-- nn.SpatialConvolutionMap(connections, kW, kH [, dW = 1, dH = 1])
-- nn.SpatialConvolution that joins only some planes. Row c of `connections` holds an input plane and
-- an output plane, and weight[c] is their kH x kW kernel. nn.tables makes such tables.
require('nn.Module')
require('nn.convolution.tables')

local SpatialConvolutionMap = require('nn.convolution.mapped').define('SpatialConvolutionMap')

-- Shrinks the weight and the bias by the fraction `decay`.
function SpatialConvolutionMap:decayParameters(decay)
  self.weight:mul(1 - decay)
  self.bias:mul(1 - decay)
end
