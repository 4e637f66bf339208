-- nn.PartialLinear(inputSize, outputSize [, bias])
-- A Linear layer on batches that computes only the outputs listed in setPartition(indices), or all
-- of them after resetPartition().
require('nn.Module')
local build = require('nn.build')
local delegation = require('nn.delegation')
local expected = require('nn.failure').expected
local learnt = require('nn.learnt')

local PartialLinear, parent = torch.class('nn.PartialLinear', 'nn.Module')

-- The weight is that of a lookup table. Torch7 runs the network around it, so saved models need that.
local function lookup(self)
  return self.network:get(1):get(2)
end

function PartialLinear:__init(inputSize, outputSize, bias)
  parent.__init(self)
  local rows = nn.LookupTable(outputSize, inputSize)
  self.network =
    build.sequence(build.fill(nn.ParallelTable(), nn.Identity(), rows), nn.MM(false, true))
  if bias ~= false then
    learnt.create(self, 'bias', 1, outputSize):zero()
  end
  self.inputsize, self.outputsize = inputSize, outputSize
  self.allcolumns = torch.range(1, outputSize)
  self:resetPartition()
end

function PartialLinear:setPartition(indices)
  self.partition = indices:typeAs(self.allcolumns)
end

function PartialLinear:resetPartition()
  self.partition = self.allcolumns
end

function PartialLinear:parameters()
  return { lookup(self).weight, self.bias }, { lookup(self).gradWeight, self.gradBias }
end

-- The passes are those of nn.Linear, on the rows of the weight that the partition lists.
function PartialLinear:updateOutput(input)
  if not (torch.isTensor(input) and input:dim() == 2 and input:size(2) == self.inputsize) then
    expected(self, input, 'a batch x %d matrix', self.inputsize)
  end
  local rows = lookup(self):updateOutput(self.partition)
  local shifts = self.bias and self.bias[1]:index(1, self.partition:long())
  rows.THNN.Linear_updateOutput(input, self.output, rows, shifts, nil)
  return self.output
end

function PartialLinear:updateGradInput(input, gradOutput)
  if self.gradInput then
    local rows = lookup(self).output
    rows.THNN.Linear_updateGradInput(input, gradOutput, self.gradInput, rows)
  end
  return self.gradInput
end

function PartialLinear:accGradParameters(input, gradOutput, scale)
  lookup(self):accGradParameters(self.partition, torch.mm(gradOutput:t(), input), scale)
  if self.bias then
    self.gradBias:indexAdd(2, self.partition:long(), gradOutput:sum(1):mul(scale or 1))
  end
end

PartialLinear.accUpdateGradParameters = parent.sharedAccUpdateGradParameters
PartialLinear.clearState = delegation.clearState

function PartialLinear:__tostring__()
  return learnt.title(self, '(%d -> %d)', self.inputsize, self.outputsize)
end
