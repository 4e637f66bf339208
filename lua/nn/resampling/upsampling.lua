-- What the upsampling layers share.
local failure = require('nn.failure')
local passes = require('nn.passes')
local planes = require('nn.planes')
local raise = require('luatorch.errors').raise

local upsampling = {}

local SIZE_FIELDS = { 'owidth', 'oheight', 'odepth' } -- innermost first
local NEAREST = { [2] = 'SpatialUpSamplingNearest', [3] = 'VolumetricUpSamplingNearest' }
local LINEAR = { [2] = 'SpatialUpSamplingBilinear', [3] = 'VolumetricUpSamplingTrilinear' }

-- `scale` is a whole number, or a table of output sizes. The layer notes up to `dims` sizes.
function upsampling.init(module, scale, dims)
  nn.Module.__init(module)
  if type(scale) == 'table' then
    planes.set(module, 'owidth oheight', scale.owidth, scale.oheight)
    module.odepth = dims == 5 and scale.odepth or nil
  else
    planes.set(module, 'scale_factor', scale)
    if scale < 1 then
      raise('scale_factor must be greater than 1, or 1 itself, got %s', scale)
    elseif scale % 1 ~= 0 then
      raise('scale_factor must be integer, got %s', scale)
    end
  end
  module.inputSize = torch.LongStorage(dims):fill(0)
  module.outputSize = torch.LongStorage(dims):fill(0)
end

-- Notes the sizes of an input with `rank` spatial dimensions, and of its output, as those of a
-- batch.
local function set_sizes(module, input, rank)
  local dim = planes.feature_dim(module, input, rank)
  local from, to = module.inputSize, module.outputSize
  from[1], from[2] = dim == 2 and input:size(1) or 1, input:size(dim)
  to[1], to[2] = from[1], from[2]
  for d = 1, rank do
    local size, field = input:size(dim + d), SIZE_FIELDS[rank + 1 - d]
    from[d + 2] = size
    to[d + 2] = module.scale_factor and size * module.scale_factor
      or module[field]
      or failure.expected(module, input, 'an input with no more dimensions than it has sizes for')
  end
end

local function spatial_sizes(sizes, rank, ...)
  if rank == 2 then
    return sizes[3], sizes[4], ...
  end
  return sizes[3], sizes[4], sizes[5], ...
end

local function forward(module, input, rank, linear)
  local kernels, output = passes.kernels(module, input), module.output
  if linear then
    local kernel = kernels[LINEAR[rank] .. '_updateOutput']
    kernel(input, output, spatial_sizes(module.outputSize, rank))
  else
    kernels[NEAREST[rank] .. '_updateOutput'](input, output, module.scale_factor)
  end
  return output
end

local function backward(module, input, gradOutput, rank, linear)
  local kernels, result = planes.backward_kernels(module, input, gradOutput), module.gradInput
  if result and linear then
    local from, to = module.inputSize, module.outputSize
    local sizes = { spatial_sizes(from, rank, spatial_sizes(to, rank)) }
    local kernel = kernels[LINEAR[rank] .. '_updateGradInput']
    kernel(gradOutput, result, from[1], from[2], unpack(sizes))
  elseif result then
    local kernel = kernels[NEAREST[rank] .. '_updateGradInput']
    kernel(input, gradOutput, result, module.scale_factor)
  end
  return result
end

-- Gives a class its passes. `kind(self, input)` returns the number of spatial dimensions, and
-- whether to interpolate.
function upsampling.add_passes(class, kind)
  function class:setSize(input)
    set_sizes(self, input, (kind(self, input)))
  end

  function class:updateOutput(input)
    self:setSize(input)
    return forward(self, input, kind(self, input))
  end

  function class:updateGradInput(input, gradOutput)
    self:setSize(input)
    return backward(self, input, gradOutput, kind(self, input))
  end
end

return upsampling
