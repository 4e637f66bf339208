-- nn.MaskedSelect()
-- Given {x, mask}, outputs the vector of the elements of x where the ByteTensor `mask` is 1.
require('nn.Module')
local nested = require('nn.nested')
local support = require('nn.support')

local MaskedSelect, parent = torch.class('nn.MaskedSelect', 'nn.Module')

-- Torch7 expects these buffers in a saved model.
local function add_buffers(self)
  self._gradBuffer, self._gradMask = self.output.new(), torch.ByteTensor()
  self._maskIndices, self._maskIndexBuffer = torch.LongTensor(), torch.LongTensor()
  self._maskIndexBufferCPU = torch.FloatTensor()
  return self
end

function MaskedSelect:__init()
  parent.__init(self)
  add_buffers(self)
end

function MaskedSelect:updateOutput(input)
  support.require_table(self, input, 2)
  return self.output:maskedSelect(input[1], input[2])
end

function MaskedSelect:updateGradInput(input, gradOutput)
  self.gradInput = nested.zeros(self.gradInput, input)
  self.gradInput[1]:maskedCopy(input[2], gradOutput)
  return self.gradInput
end

function MaskedSelect:type(name, cache)
  return name and add_buffers(parent.type(self, name, cache)) or self._type
end
