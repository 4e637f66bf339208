-- nn.DepthConcat(dimension)
-- Like nn.Concat, but outputs that are smaller in other dimensions are centred among zeros.
require('nn.Concat')
local branches = require('nn.container.branches')
local expected = require('nn.failure').expected
local support = require('nn.support')

local DepthConcat = torch.class('nn.DepthConcat', 'nn.Concat')

function DepthConcat:_window(joined, output, dim, offset)
  for d = 1, output:dim() do
    local first = d == dim and offset or math.floor((joined:size(d) - output:size(d)) / 2) + 1
    joined = joined:narrow(d, first, output:size(d))
  end
  return joined
end

function DepthConcat:windowNarrow(joined, output, offset)
  return self:_window(joined, output, self.dimension, offset)
end

function DepthConcat:updateOutput(input)
  local outputs = branches.outputs(self, input)
  local dim = support.dimension(self, outputs[1], self.dimension)
  local sizes = outputs[1]:size():fill(0)
  for _, output in ipairs(outputs) do
    if not torch.isTensor(output) or output:dim() ~= sizes:size() then
      expected(self, outputs, 'outputs with equally many dimensions')
    end
    for d = 1, sizes:size() do
      sizes[d] = d == dim and sizes[d] + output:size(d) or math.max(sizes[d], output:size(d))
    end
  end
  self.output:resize(sizes):zero()
  local offset = 1
  for _, output in ipairs(outputs) do
    self:_window(self.output, output, dim, offset):copy(output)
    offset = offset + output:size(dim)
  end
  return self.output
end
