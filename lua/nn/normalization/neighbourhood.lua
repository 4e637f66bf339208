-- Weighted means over a pixel's neighbourhood in all planes, for local normalisation.
local delegation = require('nn.delegation')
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

-- Rescales the kernel so that it sums to 1 / `copies`, and makes what the correction for edges needs.
function neighbourhood.init_weights(module, copies)
  module.kernel:div(module.kernel:sum() * copies)
  module.meanestimator = neighbourhood.add_sums(nn.Sequential(), module)
  module.divider, module.coef = nn.CDivTable(), torch.Tensor(1, 1, 1)
end

-- Makes `coef` the sums for an input of ones, which are smaller near the edges. It has the sizes of
-- the sums: [batch x] planes x 1 x height x width.
local function update_coefficients(module, input)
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

-- Gives a class the passes that combine each pixel with a statistic of its neighbourhood. `names` has
-- the fields of the two layers that do so, `estimator` and `combiner`, and those for the statistic at
-- each stage: the `estimate`, `corrected` for the edges, and optionally `floored` by the thresholder.
function neighbourhood.define_passes(class, names)
  local final = names.floored or names.corrected

  function class:updateOutput(input)
    update_coefficients(self, input)
    self[names.estimate] = self[names.estimator]:updateOutput(input)
    self[names.corrected] = self.divider:updateOutput({ self[names.estimate], self.coef })
    if names.floored then
      self[final] = self.thresholder:updateOutput(self[names.corrected])
    end
    self.output = self[names.combiner]:updateOutput({ input, self[final] })
    return self.output
  end

  function class:updateGradInput(input, gradOutput)
    local pair = self[names.combiner]:updateGradInput({ input, self[final] }, gradOutput)
    local direct, statistic = pair[1], pair[2]
    if names.floored then
      statistic = self.thresholder:updateGradInput(self[names.corrected], statistic)
    end
    local indirect = self[names.estimator]:updateGradInput(input, statistic:cdiv(self.coef))
    return self.gradInput:add(direct, indirect):resizeAs(input)
  end

  -- The first three come with models saved by Torch7.
  function class:clearState()
    nn.utils.clear(self, 'ones', '_coef', '_inpsz', names.estimate, names.corrected, final)
    self.coef = self.coef.new(1, 1, 1)
    return delegation.clearState(self)
  end
end

return neighbourhood
