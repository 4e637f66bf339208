-- nn.Bilinear(inputSize1, inputSize2, outputSize [, bias])
-- y[k] = x1' * weight[k] * x2 + bias[k], for a table of a batch x inputSize1 and a
-- batch x inputSize2 matrix.
require('nn.Module')
local expected = require('nn.failure').expected
local learnt = require('nn.learnt')
local support = require('nn.support')

local Bilinear, parent = torch.class('nn.Bilinear', 'nn.Module')

function Bilinear:__init(inputSize1, inputSize2, outputSize, bias)
  parent.__init(self)
  learnt.create(self, 'weight', outputSize, inputSize1, inputSize2)
  if bias ~= false then
    learnt.create(self, 'bias', outputSize)
  end
  self.gradInput = { torch.Tensor(), torch.Tensor() }
  self:reset()
end

function Bilinear:reset(stdv)
  return learnt.draw(self, stdv, self.weight:size(2))
end

local function operands(self, input)
  support.require_table(self, input, 2)
  for i = 1, 2 do
    local x = input[i]
    if
      not torch.isTensor(x)
      or x:dim() ~= 2
      or x:size(1) ~= input[1]:size(1)
      or x:size(2) ~= self.weight:size(i + 1)
    then
      expected(self, input, '{batch x %d, batch x %d}', self.weight:size(2), self.weight:size(3))
    end
  end
  return input[1], input[2]
end

-- `x` with each row scaled by its element of column k of `gradOutput`.
local function weighted(result, x, gradOutput, k)
  return result:cmul(x, gradOutput:narrow(2, k, 1):expandAs(x))
end

function Bilinear:updateOutput(input)
  local x1, x2 = operands(self, input)
  local weight, product = self.weight, x2.new(x2:size())
  local output = self.output:resize(x1:size(1), weight:size(1))
  for k = 1, weight:size(1) do
    output:narrow(2, k, 1):sum(product:mm(x1, weight[k]):cmul(x2), 2)
  end
  return self.bias and output:add(support.rows(self.bias):expandAs(output)) or output
end

function Bilinear:updateGradInput(input, gradOutput)
  if not self.gradInput then
    return
  end
  local x1, x2 = operands(self, input)
  local grad1, grad2 = unpack(support.gradients_like(self, input, 2))
  local scaled = x1.new()
  grad1:zero()
  grad2:zero()
  for k = 1, self.weight:size(1) do
    grad1:addmm(weighted(scaled, x2, gradOutput, k), self.weight[k]:t())
    grad2:addmm(weighted(scaled, x1, gradOutput, k), self.weight[k])
  end
  return self.gradInput
end

function Bilinear:accGradParameters(input, gradOutput, scale)
  local x1, x2 = operands(self, input)
  local scaled = x1.new()
  for k = 1, self.weight:size(1) do
    self.gradWeight[k]:addmm(scale or 1, weighted(scaled, x1, gradOutput, k):t(), x2)
  end
  if self.bias then
    self.gradBias:add(scale or 1, gradOutput:sum(1))
  end
end

Bilinear.sharedAccUpdateGradParameters = parent.defaultAccUpdateGradParameters

function Bilinear:__tostring__()
  local outputs, left, right = unpack(self.weight:size():totable())
  return learnt.title(self, '(%dx%d -> %d) ', left, right, outputs)
end
