-- nn.SpatialFullConvolutionMap(connections, kW, kH [, dW = 1, dH = 1])
-- nn.SpatialFullConvolution that joins only some planes, as nn.SpatialConvolutionMap does.
require('nn.Module')

require('nn.convolution.mapped').define('SpatialFullConvolutionMap')
