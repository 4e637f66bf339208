-- nn.Parallel(inputDimension, outputDimension)
-- Gives slice i along inputDimension to its module i, and concatenates their outputs along
-- outputDimension.
require('nn.Container')
local branches = require('nn.container.branches')
local expected = require('nn.failure').expected
local joining = require('nn.table.joining')
local support = require('nn.support')

local Parallel, parent = torch.class('nn.Parallel', 'nn.Container')

function Parallel:__init(inputDimension, outputDimension)
  parent.__init(self)
  self.inputDimension, self.outputDimension = inputDimension, outputDimension
end

function Parallel:updateOutput(input)
  local dim, outputs = support.dimension(self, input, self.inputDimension), {}
  if input:size(dim) > #self.modules then
    expected(self, input, 'at most %d slices along dimension %d', #self.modules, dim)
  end
  for i = 1, input:size(dim) do
    outputs[i] = self:rethrowErrors(self.modules[i], i, 'updateOutput', input:select(dim, i))
  end
  return joining.join(self, outputs, support.dimension(self, outputs[1], self.outputDimension))
end

branches.define_backward(Parallel, function(self, method, input, gradOutput, scale, wanted)
  local from = support.dimension(self, input, self.inputDimension)
  local to, offset = support.dimension(self, gradOutput, self.outputDimension), 1
  for i = 1, input:size(from) do
    local module = self.modules[i]
    local window = gradOutput:narrow(to, offset, module.output:size(to))
    offset = offset + window:size(to)
    local gradient = self:rethrowErrors(module, i, method, input:select(from, i), window, scale)
    if wanted then
      self.gradInput:resizeAs(input):select(from, i):copy(gradient)
    end
  end
end)

Parallel.__tostring__ = branches.describe
