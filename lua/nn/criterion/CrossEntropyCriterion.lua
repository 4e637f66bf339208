-- nn.CrossEntropyCriterion([weights [, sizeAverage = true]])
-- nn.LogSoftMax (the field `lsm`), then nn.ClassNLLCriterion (`nll`). Dimensions of size 1 in the
-- input and the target are ignored.
require('nn.Criterion')
local passes = require('nn.passes')

local CrossEntropyCriterion, parent = torch.class('nn.CrossEntropyCriterion', 'nn.Criterion')

function CrossEntropyCriterion:__init(weights, sizeAverage)
  parent.__init(self)
  self.lsm = nn.LogSoftMax()
  self.nll = nn.ClassNLLCriterion(weights, sizeAverage)
  self.sizeAverage = self.nll.sizeAverage
  self.oldSizeAverage = self.sizeAverage
end

local function squeezed(value, dims)
  if not torch.isTensor(value) or value:dim() <= dims then
    return value
  end
  return value:nElement() == 1 and value:view(1) or value:squeeze()
end

-- The scores for `lsm` and the labels for `nll`.
function CrossEntropyCriterion._operands(_, input, target)
  local is_batch = input:dim() == 2 and input:size(2) > 1
  return is_batch and input or squeezed(input, 1), squeezed(target, 1)
end

-- Scripts set `sizeAverage` here or on `nll`, so only a change made here is passed on.
local function prepare(self, input, target)
  if self.sizeAverage ~= self.oldSizeAverage then
    self.nll.sizeAverage, self.oldSizeAverage = self.sizeAverage, self.sizeAverage
  end
  return self:_operands(passes.tensor(self, input, 'input'), target)
end

function CrossEntropyCriterion:updateOutput(input, target)
  local scores, labels = prepare(self, input, target)
  self.output = self.nll:updateOutput(self.lsm:updateOutput(scores), labels)
  return self.output
end

function CrossEntropyCriterion:updateGradInput(input, target)
  local scores, labels = prepare(self, input, target)
  local gradient =
    self.lsm:updateGradInput(scores, self.nll:updateGradInput(self.lsm.output, labels))
  return self.gradInput:set(gradient):resizeAs(input)
end
