-- nn.OneHot(outputSize)
-- Turns each index from 1 to outputSize into a vector with a 1 there and 0 elsewhere, as a new last
-- dimension. The input is a tensor of any type, or a number.
require('nn.Module')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local OneHot, parent = torch.class('nn.OneHot', 'nn.Module')

function OneHot:__init(outputSize)
  parent.__init(self)
  self.outputSize = tonumber(outputSize)
end

function OneHot:updateOutput(input)
  local single = type(input) == 'number'
  if not single then
    support.require_tensor(self, input)
  end
  local indices = single and torch.LongTensor({ input }) or input:long():contiguous()
  local low, high = indices:min(), indices:max()
  if low < 1 or high > self.outputSize then
    raise('nn.OneHot: index %.0f is not in 1 to %d', low < 1 and low or high, self.outputSize)
  end
  local sizes = single and {} or input:size():totable()
  sizes[#sizes + 1] = self.outputSize
  self.output:resize(torch.LongStorage(sizes)):zero()
  self.output:view(-1, self.outputSize):scatter(2, indices:view(-1, 1), 1)
  return self.output
end

function OneHot:updateGradInput(input)
  return type(input) == 'number' and 0 or self.gradInput:resizeAs(input):zero()
end
