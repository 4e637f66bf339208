-- nn.WhiteNoise([mean = 0 [, std = 0.1]])
-- In training, adds normal noise to each element. Evaluation adds its mean.
require('nn.Module')
local raise = require('luatorch.errors').raise

local WhiteNoise, parent = torch.class('nn.WhiteNoise', 'nn.Module')

function WhiteNoise:__init(mean, std)
  parent.__init(self)
  self.mean = mean or 0
  self.std = std or 0.1
  self.noise = torch.Tensor()
end

function WhiteNoise:updateOutput(input)
  if self.train == false then
    return self.output:add(input, self.mean)
  end
  return self.output:add(input, self.noise:resizeAs(input):normal(self.mean, self.std))
end

function WhiteNoise:updateGradInput(_, gradOutput)
  if self.train == false then
    raise('backprop only defined while training')
  end
  return self.gradInput:resizeAs(gradOutput):copy(gradOutput)
end

function WhiteNoise:clearState()
  return parent.clearState(nn.utils.clear(self, 'noise'))
end

function WhiteNoise:__tostring__()
  return ('%s mean: %f, std: %f'):format(torch.type(self), self.mean, self.std)
end
