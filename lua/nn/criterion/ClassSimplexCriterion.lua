-- nn.ClassSimplexCriterion(nClasses)
-- nn.MSECriterion between the input (C or NxC) and the corner of a regular simplex that stands for
-- its class.
require('nn.MSECriterion')
local passes = require('nn.passes')
local targets = require('nn.criterion.targets')
local raise = require('luatorch.errors').raise

local ClassSimplexCriterion, parent = torch.class('nn.ClassSimplexCriterion', 'nn.MSECriterion')

-- Unit vectors whose products with one another are all -1 / (count - 1). Each corner uses one more
-- coordinate than the one before, and the later corners all share their value there.
local function simplex(count)
  local corners, used = torch.Tensor(count, count):zero(), 0
  for i = 1, count - 1 do
    local own = math.sqrt(1 - used)
    local shared = -own / (count - i)
    corners[i][i] = own
    corners:sub(i + 1, count, i, i):fill(shared)
    used = used + shared ^ 2
  end
  return corners
end

function ClassSimplexCriterion:__init(nClasses)
  parent.__init(self)
  if type(nClasses) ~= 'number' or nClasses < 2 or nClasses % 1 ~= 0 then
    raise('Required positive integer argument nClasses > 1, got %s', nClasses)
  end
  self.nClasses = nClasses
  self.simplex = simplex(nClasses)
  self._target = torch.Tensor(nClasses):zero()
end

passes.loss(ClassSimplexCriterion, 'MSECriterion', nil, function(self, target)
  local labels = targets.labels(self, target, '_label')
  self.simplex.THNN.LookupTable_updateOutput(labels, self._target, self.simplex)
  return self._target
end)

-- The product of each sample with each corner, as NxC.
function ClassSimplexCriterion:getPredictions(input)
  local batch = input:dim() == 1 and nn.utils.addSingletonDimension(input) or input
  return torch.mm(batch, self.simplex:t())
end

function ClassSimplexCriterion:getTopPrediction(input)
  return select(2, self:getPredictions(input):max(2)):view(-1)
end
