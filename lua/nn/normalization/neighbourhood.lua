-- Weighted means over a pixel's neighbourhood in all planes, for local normalisation.
local failure = require('nn.failure')
local planes = require('nn.planes')

local neighbourhood = {}

-- Sets `nInputPlane` and `kernel`, with their defaults.
function neighbourhood.init(module, nInputPlane, kernel)
  nn.Module.__init(module)
  planes.set(module, 'nInputPlane', nInputPlane or 1)
  kernel = kernel or torch.ones(9, 9)
  if not torch.isTensor(kernel) or kernel:dim() ~= 1 and kernel:dim() ~= 2 then
    failure.expected(module, kernel, 'a 1D or 2D averaging kernel')
  elseif kernel:nElement() % 2 == 0 then
    failure.expected(module, kernel, 'an averaging kernel with ODD dimensions')
  end
  module.kernel = kernel
end

local function fixed(convolution, kernel)
  for _, weights in ipairs(convolution.weight:view(-1, kernel:nElement()):split(1)) do
    weights:copy(kernel)
  end
  convolution.bias:zero()
  return convolution
end

-- Adds to a sequence the layers that sum under the module's kernel, and give each plane a copy of
-- the sums. A 1D kernel is applied along the rows, and then along the columns.
function neighbourhood.add_sums(sequence, module)
  local kernel, count = module.kernel, module.nInputPlane
  local height, width = kernel:size(1), kernel:size(kernel:dim())
  local padW, padH = (width - 1) / 2, (height - 1) / 2
  sequence:add(nn.SpatialZeroPadding(padW, padW, padH, padH))
  if kernel:dim() == 1 then
    sequence:add(fixed(nn.SpatialConvolutionMap(nn.tables.oneToOne(count), width, 1), kernel))
    width = 1
  end
  sequence:add(fixed(nn.SpatialConvolution(count, 1, width, height), kernel))
  return sequence:add(nn.Replicate(count, 1, 3))
end

-- Makes `coef` the sums for an input of ones, which are smaller near the edges. It has the sizes of
-- the sums: [batch x] planes x 1 x height x width.
function neighbourhood.update_coefficients(module, input)
  local dim = planes.feature_dim(module, input, 2)
  local sizes = input:size():totable()
  table.insert(sizes, dim + 1, 1)
  sizes = torch.LongStorage(sizes)
  if module.coef:isSize(sizes) then
    return
  end
  local ones = input.new(input:size(dim), input:size(dim + 1), input:size(dim + 2)):fill(1)
  local sums = module.meanestimator:updateOutput(ones):clone()
  local one_sample = torch.LongStorage(sizes:size()):copy(sizes)
  one_sample[1] = dim == 2 and 1 or sizes[1]
  module.coef = sums:view(one_sample):expand(sizes)
end

-- Empties the work tensors of the module, of those of its fields that are layers, and those that a
-- model saved by Torch7 has.
function neighbourhood.clear(module, ...)
  for _, field in pairs(module) do
    if torch.isTypeOf(field, 'nn.Module') then
      field:clearState()
    end
  end
  module.coef = module.coef.new(1, 1, 1)
  nn.utils.clear(module, 'ones', '_coef', '_inpsz', ...)
  return nn.Module.clearState(module)
end

return neighbourhood
