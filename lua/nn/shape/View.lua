-- nn.View(sizes...)
-- The input under these sizes, one of which may be -1. Surplus elements become a batch dimension in
-- front, as do the dimensions before the last n after setNumInputDims(n).
require('nn.Module')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local View, parent = torch.class('nn.View', 'nn.Module')

function View:__init(...)
  parent.__init(self)
  self:resetSize(...)
end

function View:resetSize(...)
  local sizes, count, free = support.sizes(...), 1, false
  for d = 1, sizes:size() do
    if sizes[d] >= 0 then
      count = count * sizes[d]
    elseif sizes[d] ~= -1 then
      raise('size should be positive or -1')
    elseif free then
      raise('only one dimension can be at -1')
    else
      free = true
    end
  end
  self.size, self.numElements = sizes, count
  return self
end

View.setNumInputDims = support.set_sample_dims

local function join(sizes, separator)
  return table.concat(sizes:totable(), separator)
end

local function sizes_for(self, input)
  local leading, batch = input:dim() - (self.numInputDims or input:dim()), 1
  for d = 1, leading do
    batch = batch * input:size(d)
  end
  local surplus = input:nElement() / batch / self.numElements
  if surplus % 1 ~= 0 then
    local message = 'input view (%s) and desired view (%s) do not match'
    raise(message, join(input:size(), 'x'), join(self.size, 'x'))
  end
  for d = 1, self.size:size() do
    surplus = self.size[d] == -1 and 1 or surplus
  end
  return (leading > 0 or surplus > 1) and support.batched(batch * surplus, self.size) or self.size
end

function View:updateOutput(input)
  support.require_tensor(self, input)
  self.output = self.output or input.new()
  return self.output:view(input:contiguous(), sizes_for(self, input))
end

function View:updateGradInput(input, gradOutput)
  self.gradInput = self.gradInput or gradOutput.new()
  return self.gradInput:viewAs(gradOutput:contiguous(), input)
end

function View:__tostring__()
  return ('%s(%s)'):format(torch.type(self), join(self.size, ', '))
end
