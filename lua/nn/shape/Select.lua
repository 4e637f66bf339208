-- nn.Select(dimension, index)
-- A copy of one slice, without that dimension. Negative arguments count from the end.
require('nn.Module')
local expected = require('nn.failure').expected
local support = require('nn.support')

local Select, parent = torch.class('nn.Select', 'nn.Module')

function Select:__init(dimension, index)
  parent.__init(self)
  self.dimension, self.index = dimension, index
end

local function slice(self, tensor)
  local dim = support.dimension(self, tensor, self.dimension)
  local index = self.index < 0 and tensor:size(dim) + self.index + 1 or self.index
  if index < 1 or index > tensor:size(dim) then
    expected(self, tensor, 'a slice %d along dimension %d', self.index, dim)
  end
  return tensor:dim() > 1 and tensor:select(dim, index) or tensor:narrow(1, index, 1)
end

function Select:updateOutput(input)
  local view = slice(self, input)
  return self.output:resizeAs(view):copy(view)
end

function Select:updateGradInput(input, gradOutput)
  slice(self, self.gradInput:resizeAs(input):zero()):copy(gradOutput)
  return self.gradInput
end
