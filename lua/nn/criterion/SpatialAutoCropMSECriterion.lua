-- nn.SpatialAutoCropMSECriterion([sizeAverage = true])
-- nn.MSECriterion between an image (CxHxW or NxCxHxW) and the middle of a target that may be larger.
require('nn.MSECriterion')
local passes = require('nn.passes')
local raise = require('luatorch.errors').raise

local SpatialAutoCropMSECriterion = torch.class('nn.SpatialAutoCropMSECriterion', 'nn.MSECriterion')

passes.loss(SpatialAutoCropMSECriterion, 'MSECriterion', nil, function(self, target, input)
  local dims = input:dim()
  if dims ~= 3 and dims ~= 4 or passes.tensor(self, target, 'target'):dim() ~= dims then
    raise('input and target must have 3 or 4 dimensions, and the same number')
  end
  for d = dims - 1, dims do
    local excess = target:size(d) - input:size(d)
    if excess < 0 then
      raise('Spatial resolution of input should be less than or equal to that of the target')
    end
    target = target:narrow(d, 1 + math.floor(excess / 2), input:size(d))
  end
  return target
end)
