-- nn.PReLU([nOutputPlane])
-- x where x > 0, and weight * x elsewhere. The learnt `weight` is one slope, or one for each plane:
-- an index of dimension 2, or an element of a vector.
require('nn.Module')
local passes = require('nn.passes')
local flags = require('nn.activation.flags')

local PReLU, parent = torch.class('nn.PReLU', 'nn.Module')

function PReLU:__init(nOutputPlane)
  parent.__init(self)
  self.nOutputPlane = flags.number(self, 'number of planes', nOutputPlane, 0)
  self.weight = torch.Tensor(math.max(self.nOutputPlane, 1)):fill(0.25)
  self.gradWeight = self.weight:clone():zero()
end

passes.from_input(PReLU, 'PReLU', function(self)
  return self.weight, self.nOutputPlane
end)

function PReLU:accGradParameters(input, gradOutput, scale)
  local kernel, planes = passes.kernels(self, input).PReLU_accGradParameters, self.nOutputPlane
  kernel(input, gradOutput, nil, nil, self.gradWeight, nil, nil, planes, scale or 1)
  return self.gradWeight
end

function PReLU:clearState()
  return parent.clearState(nn.utils.clear(self, 'gradWeightBuf', 'gradWeightBuf2'))
end
