-- nn.Mean([dimension, nInputDims])
-- The mean along a dimension, which is removed. The arguments are those of nn.Sum.
require('nn.Sum')

local Mean, parent = torch.class('nn.Mean', 'nn.Sum')

function Mean:__init(dimension, nInputDims)
  parent.__init(self, dimension, nInputDims, true)
end

-- A Mean saved before it was a kind of Sum lacks the field.
Mean.sizeAverage = true
