-- nn.Criterion()
-- The base of every loss. A subclass defines updateOutput(input, target), which returns a number,
-- and updateGradInput(input, target). Results are kept in `output` and `gradInput`.
local raise = require('luatorch.errors').raise

local Criterion = torch.class('nn.Criterion')

function Criterion:__init()
  self.gradInput = torch.Tensor()
  self.output = 0
end

function Criterion:updateOutput() end

function Criterion:updateGradInput() end

function Criterion:forward(input, target)
  return self:updateOutput(input, target)
end

function Criterion:backward(input, target)
  return self:updateGradInput(input, target)
end

function Criterion:__call__(input, target)
  self.output = self:forward(input, target)
  self.gradInput = self:backward(input, target)
  return self.output, self.gradInput
end

function Criterion:clone()
  return torch.deserialize(torch.serialize(self))
end

function Criterion:type(name, cache)
  if not name then
    raise('Criterion: must provide a type to convert to')
  end
  cache = cache or {}
  for key, value in pairs(self) do
    self[key] = nn.utils.recursiveType(value, name, cache)
  end
  return self
end

for _, name in ipairs({ 'Float', 'Double', 'Cuda', 'CudaHalf', 'CudaDouble' }) do
  Criterion[name:gsub('^.', string.lower)] = function(self)
    return self:type('torch.' .. name .. 'Tensor')
  end
end
