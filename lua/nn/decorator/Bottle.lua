-- nn.Bottle(module [, nInputDim, nOutputDim])
-- Lets a module that takes nInputDim dimensions, by default 2, and gives nOutputDim, by default as
-- many, take more: the leading ones are merged for it, and separated again in the output.
require('nn.Decorator')
local support = require('nn.support')

local Bottle, parent = torch.class('nn.Bottle', 'nn.Decorator')

function Bottle:__init(module, nInputDim, nOutputDim)
  parent.__init(self, module)
  self.nInputDim = nInputDim or 2
  self.nOutputDim = nOutputDim or self.nInputDim
  -- Torch7 expects these in a saved model.
  self.dimDelta = self.nInputDim - self.nOutputDim
  self.inShape, self.outShape = torch.zeros(self.nInputDim), torch.zeros(self.nOutputDim)
end

-- How many leading dimensions become one.
local function leading(self, input)
  support.require_tensor(self, input)
  return input:dim() - self.nInputDim + 1
end

local function merged(tensor, count)
  if count <= 1 then
    return tensor
  end
  return tensor:contiguous():view(-1, select(count + 1, unpack(tensor:size():totable())))
end

function Bottle:updateOutput(input)
  local count = leading(self, input)
  local output = self.modules[1]:updateOutput(merged(input, count))
  if count > 1 then
    local sizes = support.truncate(input:size():totable(), count)
    for d = 2, output:dim() do
      sizes[#sizes + 1] = output:size(d)
    end
    output = output:contiguous():view(torch.LongStorage(sizes))
  end
  self.output = output
  return output
end

function Bottle:updateGradInput(input, gradOutput)
  local count = leading(self, input)
  local gradient = self.modules[1]:updateGradInput(merged(input, count), merged(gradOutput, count))
  self.gradInput = count > 1 and gradient and gradient:contiguous():viewAs(input) or gradient
  return self.gradInput
end

for _, method in ipairs({ 'accGradParameters', 'accUpdateGradParameters' }) do
  Bottle[method] = function(self, input, gradOutput, scale)
    local count = leading(self, input)
    parent[method](self, merged(input, count), merged(gradOutput, count), scale)
  end
end
