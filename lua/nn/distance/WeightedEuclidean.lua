-- nn.WeightedEuclidean(inputSize, outputSize)
-- y[j] = |c[j] * (x - w[j])|, where w[j] and c[j] are column j of `weight` and of `diagCov`, for a
-- vector x or each row of a matrix.
require('nn.Module')
local centres = require('nn.distance.centres')
local learnt = require('nn.learnt')
local support = require('nn.support')

local WeightedEuclidean, parent = torch.class('nn.WeightedEuclidean', 'nn.Module')

function WeightedEuclidean:__init(inputSize, outputSize)
  parent.__init(self)
  learnt.create(self, 'weight', inputSize, outputSize)
  learnt.create(self, 'diagCov', inputSize, outputSize)
  self:reset()
end

function WeightedEuclidean:reset(stdv)
  centres.reset(self, stdv)
  self.diagCov:fill(1)
end

function WeightedEuclidean:parameters()
  return { self.weight, self.diagCov }, { self.gradWeight, self.gradDiagCov }
end

WeightedEuclidean.updateOutput = centres.updateOutput
WeightedEuclidean.updateGradInput = centres.updateGradInput

function WeightedEuclidean:accGradParameters(input, gradOutput, scale)
  local gradient = centres.gradient(self, input, gradOutput)
  self.gradDiagCov:add(scale or 1, centres.offsets(self, input):cmul(gradient):sum(1))
  self.gradWeight:add(-(scale or 1), centres.scaled(self, gradient):sum(1))
end

WeightedEuclidean.accUpdateGradParameters = parent.sharedAccUpdateGradParameters

support.scratch(WeightedEuclidean, '_input')
