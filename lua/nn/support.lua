-- What several layers have in common.
local failure = require('nn.failure')
local raise = require('luatorch.errors').raise

local expected = failure.expected

local support = {}

-- Like nn.utils.clear, for fields that may hold someone else's tensors: those are left intact.
function support.release(module, ...)
  for _, name in ipairs({ ... }) do
    local value = module[name]
    module[name] = torch.isTensor(value) and value.new() or type(value) == 'table' and {} or nil
  end
  return module
end

-- The printed form of a module, with `margin` before every line but the first.
function support.indented(module, margin)
  return (tostring(module):gsub('\n', '\n' .. margin))
end

-- Names the fields of a class that hold work tensors. clearState empties them, and type converts them.
function support.buffers(class, ...)
  local parent, names = getmetatable(class), { ... }
  function class:clearState()
    return parent.clearState(nn.utils.clear(self, names))
  end
end

-- Names the scratch fields of a class. clearState and type drop them, so that an index buffer is
-- never converted; the class makes them again when it needs them.
function support.scratch(class, ...)
  local parent, names = getmetatable(class), { ... }
  local function drop(module)
    for _, name in ipairs(names) do
      module[name] = nil
    end
  end
  function class:clearState()
    drop(self)
    return parent.clearState(self)
  end
  function class:type(name, cache)
    if name then
      drop(self)
    end
    return parent.type(self, name, cache)
  end
end

-- The half-width of a uniform initialisation with this standard deviation, or for this fan-in.
function support.bound(stdv, fanIn)
  return stdv and stdv * math.sqrt(3) or 1 / math.sqrt(fanIn)
end

-- A constructor's sizes, given as numbers or as one LongStorage, as a new LongStorage.
function support.sizes(...)
  return torch.LongStorage(torch.isStorage((...)) and (...):totable() or { ... })
end

local shapes = setmetatable({}, {
  __index = function(shapes, count)
    shapes[count] = torch.LongStorage(count)
    return shapes[count]
  end,
})

-- The sizes of `tensor`, but `size` along `dim`. Use the result at once: it is reused.
function support.resized(tensor, dim, size)
  local shape = shapes[tensor:dim()]
  for d = 1, tensor:dim() do
    shape[d] = d == dim and size or tensor:size(d)
  end
  return shape
end

-- `batch` followed by `sizes`. Use the result at once: it is reused.
function support.batched(batch, sizes)
  local shape = shapes[sizes:size() + 1]
  shape[1] = batch
  for d = 1, sizes:size() do
    shape[d + 1] = sizes[d]
  end
  return shape
end

-- A vector as a matrix of one row; a matrix as it is.
function support.rows(tensor)
  return tensor:dim() == 1 and tensor:unfold(1, tensor:size(1), 1) or tensor
end

function support.require_tensor(module, input)
  if not torch.isTensor(input) or input:dim() == 0 then
    expected(module, input, 'a tensor with elements')
  end
end

-- Requires a table of `count` items, or of at least one.
function support.require_table(module, input, count)
  if type(input) ~= 'table' or #input < (count or 1) then
    expected(module, input, count and ('a table of %d items'):format(count) or 'a table of tensors')
  end
end

-- Whether `input` holds two operands: a table of them or, as in Torch7, a tensor's first two slices.
function support.is_pair(input)
  if torch.isTensor(input) then
    return input:dim() >= 2 and input:size(1) >= 2
  end
  return type(input) == 'table' and #input >= 2
end

function support.require_pair(module, input)
  if not support.is_pair(input) then
    expected(module, input, 'a table of 2 items')
  end
end

-- Requires a vector of `size` elements (of any size if nil), or a batch of them.
function support.require_features(module, input, size)
  local dims = torch.isTensor(input) and input:dim()
  if dims ~= 1 and dims ~= 2 then
    expected(module, input, 'a vector or a matrix')
  elseif size and input:size(dims) ~= size then
    local message = '%s: size mismatch, expected a vector of size %d or a batch x %d matrix, got %s'
    raise(message, torch.type(module), size, size, failure.describe(input))
  end
end

-- The dimension of `input` that a layer means by `dim`. A negative one counts from the end. Another
-- moves up if the input has one dimension more than `sampleDims`, which is then the batch.
function support.dimension(module, input, dim, sampleDims)
  support.require_tensor(module, input)
  dim = tonumber(dim) or expected(module, dim, 'a number as its dimension')
  local dims, actual = input:dim(), dim
  if dim < 0 then
    actual = dims + dim + 1
  elseif sampleDims and dims == sampleDims + 1 then
    actual = dim + 1
  end
  if not (actual >= 1 and actual <= dims) then
    expected(module, input, 'an input that has a dimension %.14g', dim < 0 and dim or actual)
  end
  return actual
end

-- The method by which Torch7's subclasses find the dimension that their parent works on.
function support.positive_dimension(module, input)
  local sample = type(input) == 'table' and input[1] or input
  return support.dimension(module, sample, module.dimension, module.nInputDims)
end

-- Removes the items of a list after the first `count`.
function support.truncate(list, count)
  for i = #list, count + 1, -1 do
    list[i] = nil
  end
  return list
end

-- Makes module.gradInput a list of tensors with the sizes of those in `input`, and returns it.
function support.gradients_like(module, input, count)
  local gradInput = module.gradInput
  count = count or #input
  for i = 1, count do
    gradInput[i] = (gradInput[i] or input[i].new()):resizeAs(input[i])
  end
  return support.truncate(gradInput, count)
end

-- The method setNumInputDims: says how many dimensions one sample has.
function support.set_sample_dims(layer, count)
  layer.numInputDims = tonumber(count)
  return layer
end

return support
