-- nn.CosineEmbeddingCriterion([margin = 0])
-- For {x1, x2} (D or NxD) at cosine c: 1 - c where y is 1, and max(0, c - margin) where y is -1.
-- The batch is averaged unless the field `sizeAverage` is false.
require('nn.Criterion')
local targets = require('nn.criterion.targets')

local CosineEmbeddingCriterion, parent = torch.class('nn.CosineEmbeddingCriterion', 'nn.Criterion')

local EPSILON = 1e-12

function CosineEmbeddingCriterion:__init(margin)
  parent.__init(self)
  self.margin = margin or 0
  self.gradInput = { torch.Tensor(), torch.Tensor() }
  self.sizeAverage = true
end

-- The two inputs as matrices, and columns of what is known about each pair of rows.
local function compare(self, input, target)
  local pair = { rows = { targets.pair(self, input) }, squares = {} }
  for i, x in ipairs(pair.rows) do
    pair.rows[i] = x:dim() == 1 and nn.utils.addSingletonDimension(x) or x
    pair.squares[i] = torch.pow(pair.rows[i], 2):sum(2):add(EPSILON)
  end
  pair.lengths = torch.sqrt(pair.squares[1]):cmul(torch.sqrt(pair.squares[2]))
  pair.cosine = torch.cmul(pair.rows[1], pair.rows[2]):sum(2):cdiv(pair.lengths)
  local y = targets.like(self, target, pair.cosine)
  local alike, unlike = y:eq(1), y:eq(-1)
  -- The loss is slope * cosine + offset. A label of neither kind pays the cosine, as in Torch7.
  local idle = torch.le(pair.cosine, self.margin):cmul(unlike)
  pair.slope = y:clone():fill(1):maskedFill(alike, -1):maskedFill(idle, 0)
  pair.offset = y:zero():maskedFill(alike, 1):maskedFill(unlike, -self.margin):maskedFill(idle, 0)
  pair.share = targets.share(self, y:size(1))
  return pair
end

function CosineEmbeddingCriterion:updateOutput(input, target)
  local pair = compare(self, input, target)
  self.output = pair.offset:addcmul(pair.slope, pair.cosine):sum() * pair.share
  return self.output
end

function CosineEmbeddingCriterion:updateGradInput(input, target)
  local pair = compare(self, input, target)
  local slope = pair.slope:mul(pair.share)
  local along_other = torch.cdiv(slope, pair.lengths)
  for i, own in ipairs(pair.rows) do
    local along_own = torch.cmul(slope, pair.cosine):cdiv(pair.squares[i])
    self.gradInput[i]:cmul(pair.rows[3 - i], along_other:expandAs(own))
    self.gradInput[i]:addcmul(-1, own, along_own:expandAs(own)):resizeAs(input[i])
  end
  return self.gradInput
end
