-- nn.PartialLinear(inputSize, outputSize [, bias])
-- A Linear layer on batches that computes only the outputs listed in setPartition(indices), or all
-- of them after resetPartition().
require('nn.Module')

local PartialLinear, parent = torch.class('nn.PartialLinear', 'nn.Module')

function PartialLinear:__init(inputSize, outputSize, bias)
  parent.__init(self)
  local operands = nn.ParallelTable():add(nn.Identity()):add(nn.LookupTable(outputSize, inputSize))
  self.network = nn.Sequential():add(operands):add(nn.MM(false, true))
  if bias ~= false then
    self.bias, self.gradBias = torch.zeros(1, outputSize), torch.zeros(1, outputSize)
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
  local lookup = self.network:get(1):get(2)
  return { lookup.weight, self.bias }, { lookup.gradWeight, self.gradBias }
end

function PartialLinear:updateOutput(input)
  self.output:set(self.network:updateOutput({ input, self.partition }))
  if self.bias then
    self.output:add(self.bias:index(2, self.partition:long()):expandAs(self.output))
  end
  return self.output
end

function PartialLinear:updateGradInput(input, gradOutput)
  -- The network needs this pass for its parameters, even if our own gradInput is unwanted.
  local gradInput = self.network:updateGradInput({ input, self.partition }, gradOutput)[1]
  return self.gradInput and self.gradInput:set(gradInput)
end

function PartialLinear:accGradParameters(input, gradOutput, scale)
  self.network:accGradParameters({ input, self.partition }, gradOutput, scale or 1)
  if self.bias then
    self.gradBias:indexAdd(2, self.partition:long(), gradOutput:sum(1):mul(scale or 1))
  end
end

PartialLinear.accUpdateGradParameters = parent.sharedAccUpdateGradParameters

function PartialLinear:clearState()
  self.network:clearState()
  return parent.clearState(self)
end

function PartialLinear:__tostring__()
  local sizes = ('(%d -> %d)'):format(self.inputsize, self.outputsize)
  return torch.type(self) .. sizes .. (self.bias and '' or ' without bias')
end
