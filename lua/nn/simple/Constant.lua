-- nn.Constant(value [, nInputDim])
-- Outputs `value`, a number or a tensor, whatever the input: once per sample if the input has more
-- than `nInputDim` dimensions.
require('nn.Module')
local expected = require('nn.failure').expected
local nested = require('nn.nested')
local support = require('nn.support')

local Constant, parent = torch.class('nn.Constant', 'nn.Module')

function Constant:__init(value, nInputDim)
  parent.__init(self)
  self.value = type(value) == 'number' and torch.Tensor({ value }) or value
  if not torch.isTensor(self.value) then
    expected(self, value, 'a number or a tensor')
  end
  self.nInputDim = nInputDim
end

function Constant:updateOutput(input)
  local value = self.value
  if self.nInputDim and input:dim() > self.nInputDim then
    value =
      nn.utils.addSingletonDimension(value):expand(support.batched(input:size(1), value:size()))
  end
  return self.output:resizeAs(value):copy(value)
end

function Constant:updateGradInput(input)
  self.gradInput = nested.zeros(self.gradInput, input)
  return self.gradInput
end
