-- nn.Max([dimension, nInputDims])
-- The largest element along a dimension, which is removed. The arguments are those of nn.Sum.
require('nn.simple.extreme')('nn.Max', 'max')
