-- nn.BilinearSamplerBHWD()
-- Given {images, grids}, samples [batch x] height x width x channels at the points (y, x) of
-- [batch x] rows x columns x 2. The corners are at -1 and 1, and beyond them there are zeros.
local native = require('luatorch.ffi.native')
local passes = require('nn.passes')
local raise = require('luatorch.errors').raise

local sample = native.bind('grid_sample', 'BilinearSamplerBHWD')
local sample_backward = native.bind('grid_sample_backward', 'BilinearSamplerBHWD')

-- Other layers call the kernels as `images.nn.BilinearSamplerBHWD_updateOutput`.
local function register(type_name)
  local class = torch.getmetatable(type_name)
  if class then
    class.nn = rawget(class, 'nn') or {}
    function class.nn.BilinearSamplerBHWD_updateOutput(_, images, grids, output)
      sample(output, images, grids)
    end
    function class.nn.BilinearSamplerBHWD_updateGradInput(
      _,
      images,
      grids,
      gradImages,
      gradGrids,
      gradOutput
    )
      sample_backward(gradImages, gradGrids, images, grids, gradOutput)
    end
  end
end

pcall(require, 'cutorch') -- as the original does
for _, name in ipairs({ 'Float', 'Double', 'Cuda', 'CudaDouble' }) do
  register('torch.' .. name .. 'Tensor')
end

local Sampler, parent = torch.class('nn.BilinearSamplerBHWD', 'nn.Module')

function Sampler:__init()
  parent.__init(self)
  self.gradInput = {}
end

local function pair_of(self, input)
  if type(input) ~= 'table' then
    raise('nn.BilinearSamplerBHWD expects {images, grids}, got %s', torch.type(input))
  end
  return passes.tensor(self, input[1], 'images'), passes.tensor(self, input[2], 'grids')
end

local function as_batch(tensor)
  return tensor:dim() == 3 and nn.utils.addSingletonDimension(tensor) or tensor
end

function Sampler:updateOutput(input)
  local images, grids = pair_of(self, input)
  sample(self.output, as_batch(images), as_batch(grids))
  return images:dim() == 3 and self.output:set(self.output[1]) or self.output
end

function Sampler:updateGradInput(input, gradOutput)
  local images, grids = pair_of(self, input)
  local gradImages = (self.gradInput[1] or images.new()):resizeAs(images):zero()
  local gradGrids = (self.gradInput[2] or grids.new()):resizeAs(grids)
  self.gradInput[1], self.gradInput[2] = gradImages, gradGrids
  gradOutput = as_batch(passes.tensor(self, gradOutput, 'gradOutput'))
  sample_backward(
    as_batch(gradImages),
    as_batch(gradGrids),
    as_batch(images),
    as_batch(grids),
    gradOutput
  )
  return self.gradInput
end
