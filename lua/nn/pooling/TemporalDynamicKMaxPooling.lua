-- nn.TemporalDynamicKMaxPooling(minK [, factor = 0])
-- Keeps each feature's k largest values in [batch x] frames x features, in their order in time,
-- where k = max(minK, ceil(factor * frames)). `indices` holds their frames.
require('nn.Module')
local common = require('nn.pooling.common')
local planes = require('nn.planes')
local raise = require('luatorch.errors').raise

local Pooling, parent = torch.class('nn.TemporalDynamicKMaxPooling', 'nn.Module')

function Pooling:__init(minK, factor)
  parent.__init(self)
  planes.set(self, 'minK factor', minK, factor or 0)
end

function Pooling:updateOutput(input)
  local dim = planes.feature_dim(self, input, 1)
  local frames = input:size(dim)
  local k = math.max(self.minK, math.ceil(self.factor * frames))
  if frames < k then
    raise('Input sequence length (%d) too small for desired k value (%d)', frames, k)
  end
  local _, chosen = input:topk(k, dim, true)
  self.indices = chosen:sort(dim)
  return self.output:gather(input, dim, self.indices)
end

function Pooling:updateGradInput(input, gradOutput)
  if self.gradInput then
    local dim = planes.feature_dim(self, input, 1)
    planes.require_sizes(self, gradOutput, 'gradOutput', self.output:size())
    self.gradInput:resizeAs(input):zero():scatter(dim, self.indices:long(), gradOutput)
  end
  return self.gradInput
end

common.add_clearing(Pooling)
