-- nn.AffineGridGeneratorBHWD(height, width)
-- Multiplies each point (y, x, 1) of an even grid over [-1, 1] by [batch x] 2 x 3 matrices, which
-- gives the [batch x] height x width x 2 points for nn.BilinearSamplerBHWD.
local expected = require('nn.failure').expected
local passes = require('nn.passes')
local raise = require('luatorch.errors').raise

local Generator, parent = torch.class('nn.AffineGridGeneratorBHWD', 'nn.Module')

function Generator:__init(height, width)
  parent.__init(self)
  if not (type(height) == 'number' and type(width) == 'number' and height > 1 and width > 1) then
    raise(
      'nn.AffineGridGeneratorBHWD needs a height and a width above 1, got %s and %s',
      height,
      width
    )
  end
  self.height, self.width = height, width
  self.baseGrid = torch.ones(height, width, 3)
  self.baseGrid
    :select(3, 1)
    :copy(torch.linspace(-1, 1, height):view(height, 1):expand(height, width))
  self.baseGrid:select(3, 2):copy(torch.linspace(-1, 1, width):view(1, width):expand(height, width))
  self.batchGrid = nn.utils.addSingletonDimension(self.baseGrid:clone()) -- Torch7 reads it
end

-- The count of matrices, and the points once for each.
local function points_for(self, matrices)
  local dims = passes.tensor(self, matrices, 'input'):dim()
  if dims < 2 or dims > 3 or matrices:size(dims - 1) ~= 2 or matrices:size(dims) ~= 3 then
    expected(self, matrices, 'affine transform matrices (bx2x3)')
  end
  local count = matrices:nElement() / 6
  return count, self.baseGrid:view(1, -1, 3):expand(count, self.height * self.width, 3)
end

function Generator:updateOutput(input)
  local count, points = points_for(self, input)
  self.output
    :resize(count, points:size(2), 2)
    :bmm(points, input:contiguous():view(count, 2, 3):transpose(2, 3))
  self.output:resize(count, self.height, self.width, 2)
  return input:dim() == 2 and self.output:set(self.output[1]) or self.output
end

function Generator:updateGradInput(input, gradOutput)
  local count, points = points_for(self, input)
  local slopes = gradOutput:contiguous():view(count, points:size(2), 2):transpose(2, 3)
  return self.gradInput:resize(count, 2, 3):bmm(slopes, points):resizeAs(input)
end
