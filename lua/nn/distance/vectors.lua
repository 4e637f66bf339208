-- What the layers share that reduce two vectors, or the rows of two matrices, to a number each.
local expected = require('nn.failure').expected
local support = require('nn.support')

local vectors = {}

-- The two tensors of `input` as matrices.
function vectors.operands(module, input)
  support.require_pair(module, input)
  support.require_features(module, input[1])
  if not torch.isTensor(input[2]) or input[1]:nElement() ~= input[2]:nElement() then
    expected(module, input, 'two tensors of the same size')
  end
  local a = support.rows(input[1])
  return a, input[2]:isSameSizeAs(a) and input[2] or input[2]:contiguous():viewAs(a)
end

-- The dot product of each pair of rows, as a column.
function vectors.dots(a, b)
  return torch.cmul(a, b):sum(2)
end

-- A tensor with one element per row of `matrix`, repeated along that row.
function vectors.along(values, matrix)
  return values:contiguous():view(-1, 1):expandAs(matrix)
end

function vectors.set_output(module, column)
  return module.output:resize(column:size(1)):copy(column)
end

return vectors
