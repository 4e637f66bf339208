-- nn.Criterion()
-- The base of every loss. A subclass defines updateOutput(input, target), which returns a number,
-- and updateGradInput(input, target). Results are kept in `output` and `gradInput`.
local object = require('nn.base.object')
local raise = require('luatorch.errors').raise

local Criterion = torch.class('nn.Criterion')

function Criterion:__init()
  self.gradInput = torch.Tensor()
  self.output = 0
end

-- A subclass defines the second of each pair, and callers use the first.
for call, method in pairs({ forward = 'updateOutput', backward = 'updateGradInput' }) do
  Criterion[method] = function() end
  Criterion[call] = function(self, input, target)
    return self[method](self, input, target)
  end
end

-- Both passes. Returns the loss and the gradient.
function Criterion:__call__(...)
  local loss = self:forward(...)
  self.output = loss
  self.gradInput = self:backward(...)
  return loss, self.gradInput
end

Criterion.clone = object.copy

function Criterion:type(name, cache)
  return object.convert(self, name or raise('Criterion: must provide a type to convert to'), cache)
end

object.add_casts(Criterion, 'Float', 'Double', 'Cuda', 'CudaHalf', 'CudaDouble')
