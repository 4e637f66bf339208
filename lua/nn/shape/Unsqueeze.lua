-- nn.Unsqueeze(pos [, numInputDims])
-- Inserts a dimension of size 1 at `pos`, counted within the last `numInputDims` dimensions. By
-- default these are as many as the first input has.
require('nn.Module')
local expected = require('nn.failure').expected
local support = require('nn.support')

local Unsqueeze, parent = torch.class('nn.Unsqueeze', 'nn.Module')

function Unsqueeze:__init(pos, numInputDims)
  parent.__init(self)
  self.pos = pos or expected(self, pos, 'the position of the new dimension')
  self:setNumInputDims(numInputDims)
end

Unsqueeze.setNumInputDims = support.set_sample_dims

function Unsqueeze:updateOutput(input)
  support.require_tensor(self, input)
  self.numInputDims = self.numInputDims or input:dim()
  if input:dim() < self.numInputDims then
    expected(self, input, 'at least %d dimensions', self.numInputDims)
  end
  local dim = self.pos + input:dim() - self.numInputDims
  return nn.utils.addSingletonDimension(self.output, input, dim)
end

function Unsqueeze:updateGradInput(input, gradOutput)
  return self.gradInput:viewAs(gradOutput:contiguous(), input)
end

function Unsqueeze:__tostring__()
  return ('%s(dim %d)'):format(torch.type(self), self.pos)
end
