-- nn.GradientReversal([lambda])
-- Passes its input on, and multiplies the gradient by -lambda, by default -1.
require('nn.Module')

local GradientReversal, parent = torch.class('nn.GradientReversal', 'nn.Module')
GradientReversal.__version = 2

function GradientReversal:__init(lambda)
  parent.__init(self)
  self.lambda = lambda or 1
end

function GradientReversal:setLambda(lambda)
  self.lambda = lambda
end

function GradientReversal:updateOutput(input)
  return self.output:set(input)
end

-- The first saved version had no lambda.
function GradientReversal:updateGradInput(_, gradOutput)
  return self.gradInput:mul(gradOutput, -(self.lambda or 1))
end
