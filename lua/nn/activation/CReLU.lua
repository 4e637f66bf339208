-- nn.CReLU(nInputDims [, inplace])
-- max(0, x) and max(0, -x), joined along the first of the last `nInputDims` dimensions.
require('nn.Sequential')

local CReLU, parent = torch.class('nn.CReLU', 'nn.Sequential')

function CReLU:__init(nInputDims, inplace)
  parent.__init(self)
  self.nInputDims = nInputDims
  self.inplace = inplace or false
  self:add(nn.ConcatTable():add(nn.Identity()):add(nn.MulConstant(-1)))
  self:add(nn.JoinTable(2))
  self:add(nn.ReLU(self.inplace))
end

-- The modules inside see one batch dimension, however many the input has.
local function as_batch(self, tensor)
  local sizes = tensor:size():totable()
  return tensor:contiguous():view(-1, unpack(sizes, math.max(1, #sizes - self.nInputDims + 1)))
end

function CReLU:updateOutput(input)
  local sizes, joined = input:size(), math.max(1, input:dim() - self.nInputDims + 1)
  sizes[joined] = 2 * sizes[joined]
  self.output = parent.updateOutput(self, as_batch(self, input)):view(sizes)
  return self.output
end

function CReLU:updateGradInput(input, gradOutput)
  local batch, gradBatch = as_batch(self, input), as_batch(self, gradOutput)
  self.gradInput = parent.updateGradInput(self, batch, gradBatch):viewAs(input)
  return self.gradInput
end

CReLU.backward = CReLU.updateGradInput

function CReLU:accGradParameters() end

function CReLU:accUpdateGradParameters() end

function CReLU:__tostring__()
  return 'CReLU()'
end
