-- nn.Min([dimension, nInputDims])
-- The smallest element along a dimension, which is removed. The arguments are those of nn.Sum.
require('nn.simple.extreme')('nn.Min', 'min')
