-- nn.Euclidean(inputSize, outputSize)
-- y[j] is the distance from x to column j of the weight, for a vector x or each row of a matrix.
require('nn.Module')
local centres = require('nn.distance.centres')
local learnt = require('nn.learnt')
local support = require('nn.support')

local Euclidean, parent = torch.class('nn.Euclidean', 'nn.Module')

function Euclidean:__init(inputSize, outputSize)
  parent.__init(self)
  learnt.create(self, 'weight', inputSize, outputSize)
  self.gradInput, self.output = torch.Tensor(inputSize), torch.Tensor(outputSize)
  self.fastBackward = true -- Torch7 reads it from a saved model.
  self:reset()
end

Euclidean.reset = centres.reset
Euclidean.updateOutput = centres.updateOutput
Euclidean.updateGradInput = centres.updateGradInput

function Euclidean:accGradParameters(input, gradOutput, scale)
  self.gradWeight:add(-(scale or 1), centres.gradient(self, input, gradOutput):sum(1))
end

support.scratch(Euclidean, '_input')
