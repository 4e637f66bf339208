-- nn.WhiteNoise([mean = 0 [, std = 0.1]])
-- In training, adds normal noise to each element. Evaluation adds its mean.
require('nn.Module')
local nested = require('nn.nested')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local WhiteNoise, parent = torch.class('nn.WhiteNoise', 'nn.Module')
support.buffers(WhiteNoise, 'noise')

function WhiteNoise:__init(mean, std)
  parent.__init(self)
  self.mean = mean or 0
  self.std = std or 0.1
  self.noise = torch.Tensor()
end

-- A new layer has no `train`, and is training.
local function is_training(self)
  return self.train ~= false
end

function WhiteNoise:updateOutput(input)
  local noise = is_training(self) and self.noise:resizeAs(input):normal(self.mean, self.std)
  return self.output:add(input, noise or self.mean)
end

function WhiteNoise:updateGradInput(_, gradOutput)
  if not is_training(self) then
    raise('backprop only defined while training')
  end
  self.gradInput = nested.copy(self.gradInput, gradOutput)
  return self.gradInput
end

function WhiteNoise:__tostring__()
  return ('%s mean: %f, std: %f'):format(torch.type(self), self.mean, self.std)
end
