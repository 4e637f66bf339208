-- nn.SpatialLPPooling(nInputPlane, p, kW, kH [, dW = kW, dH = kH])
-- (sum of x^p)^(1/p) over each kH x kW window of [batch x] planes x height x width.
require('nn.Sequential')
local planes = require('nn.planes')

local SpatialLPPooling, parent = torch.class('nn.SpatialLPPooling', 'nn.Sequential')

function SpatialLPPooling:__init(_, p, kW, kH, dW, dH)
  parent.__init(self)
  planes.set(self, 'kW kH dW dH', kW, kH, dW or kW, dH or kH)
  self:add(p == 2 and nn.Square() or nn.Power(p))
  self:add(nn.SpatialAveragePooling(kW, kH, self.dW, self.dH))
  self:add(nn.MulConstant(kW * kH))
  self:add(p == 2 and nn.Sqrt() or nn.Power(1 / p))
end

-- Nothing is learnt, even in old models that sum with an nn.SpatialSubSampling.
function SpatialLPPooling.reset() end
function SpatialLPPooling.accGradParameters() end
function SpatialLPPooling.accUpdateGradParameters() end
function SpatialLPPooling.zeroGradParameters() end
function SpatialLPPooling.updateParameters() end
