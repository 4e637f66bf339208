-- cudnn's softmaxes and losses over the planes at each pixel of an image or a volume, where nn has
-- no twin. They see all the pixels as one row of an image.
local expected = require('nn.failure').expected
local passes = require('nn.passes')
local planes = require('nn.planes')

-- `tensor` with its last `rank` dimensions as 1 x pixels.
local function as_row(tensor, rank)
  local sizes = tensor:size():totable()
  local kept = #sizes - rank
  sizes[kept + 1], sizes[kept + 2] = 1, -1
  return tensor:contiguous():view(unpack(sizes, 1, kept + 2))
end

for _, name in ipairs({ 'SoftMax', 'LogSoftMax' }) do
  local Layer, parent = torch.class('cudnn.Volumetric' .. name, 'nn.Spatial' .. name)

  function Layer:updateOutput(input)
    planes.feature_dim(self, input, 3)
    return parent.updateOutput(self, as_row(input, 3)):resizeAs(input)
  end

  function Layer:updateGradInput(input, gradOutput)
    local kernel = planes.backward_kernels(self, input, gradOutput)[name .. '_updateGradInput']
    kernel(as_row(input, 3), as_row(gradOutput, 3), self.gradInput, as_row(self.output, 3))
    return self.gradInput:resizeAs(input)
  end
end

for name, rank in pairs({ Spatial = 2, Volumetric = 3 }) do
  local Criterion, parent =
    torch.class('cudnn.' .. name .. 'CrossEntropyCriterion', 'nn.CrossEntropyCriterion')

  function Criterion:__init(weights)
    parent.__init(self, weights)
    self.lsm, self.nll = nn.SpatialLogSoftMax(), nn.SpatialClassNLLCriterion(weights)
  end

  -- Unlike its parent, it keeps dimensions of size 1: a batch is often one image.
  function Criterion:_operands(input, target)
    if input:dim() ~= rank + 2 then
      expected(self, input, 'a %dD tensor', rank + 2)
    elseif passes.tensor(self, target, 'target'):nElement() * input:size(2) ~= input:nElement() then
      expected(self, target, 'a target for each pixel of the input')
    end
    return as_row(input, rank), target:contiguous():view(input:size(1), 1, -1)
  end
end

cudnn.SpatialCrossEntropyCriterion.__cpuName = 'nn.CrossEntropyCriterion'
