-- nn.PixelShuffle(r)
-- Rearranges [batch x] (planes * r * r) x height x width as [batch x] planes x (height * r) x
-- (width * r): each r * r consecutive planes supply the pixels of an r x r square, row by row.
require('nn.Module')
local failure = require('nn.failure')
local planes = require('nn.planes')

local PixelShuffle, parent = torch.class('nn.PixelShuffle', 'nn.Module')

function PixelShuffle:__init(r)
  parent.__init(self)
  planes.set(self, 'upscaleFactor', r)
  self.upscaleFactorSquared = self.upscaleFactor ^ 2
end

local function output_sizes(self, input)
  local dim, r = planes.feature_dim(self, input, 2), self.upscaleFactor
  local sizes = input:size()
  if r < 1 or sizes[dim] % (r * r) ~= 0 then
    failure.expected(self, input, 'a number of planes that %s x %s divides', r, r)
  end
  sizes[dim], sizes[dim + 1], sizes[dim + 2] =
    sizes[dim] / (r * r), sizes[dim + 1] * r, sizes[dim + 2] * r
  return sizes
end

-- A view of a dense tensor of the output's size, with its elements in the input's order.
local function unshuffled(self, tensor)
  local r, dims = self.upscaleFactor, tensor:dim()
  local height, width = tensor:size(dims - 1) / r, tensor:size(dims) / r
  return tensor:view(-1, height, r, width, r):permute(1, 3, 5, 2, 4)
end

function PixelShuffle:updateOutput(input)
  unshuffled(self, self.output:resize(output_sizes(self, input))):copy(input)
  return self.output
end

function PixelShuffle:updateGradInput(input, gradOutput)
  planes.require_sizes(self, gradOutput, 'gradOutput', output_sizes(self, input))
  return self.gradInput:resize(input:size()):copy(unshuffled(self, gradOutput:contiguous()))
end

-- Models saved by Torch7 have these buffers.
function PixelShuffle:clearState()
  nn.utils.clear(self, '_intermediateShape', '_outShape', '_shuffleIn', '_shuffleOut')
  return parent.clearState(self)
end
