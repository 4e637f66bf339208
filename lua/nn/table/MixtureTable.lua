-- nn.MixtureTable([dim])
-- Given {gater, experts}, outputs the sum of gater[i] * experts[i]. The gater is a vector, or has a
-- row per sample. The experts are a table, or a tensor that holds them along `dim`, by default the
-- gater's last dimension.
require('nn.Module')
local expected = require('nn.failure').expected
local nested = require('nn.nested')
local support = require('nn.support')

local MixtureTable, parent = torch.class('nn.MixtureTable', 'nn.Module')

function MixtureTable:__init(dim)
  parent.__init(self)
  self.dim, self.gradInput = dim, {}
  -- Torch7 expects these in a saved model.
  self.size, self.size2 = torch.LongStorage(), torch.LongStorage()
  self.batchSize, self.backwardSetup = 0, false
end

-- The experts of an input, or of its gradient, as a list.
local function experts_of(self, input)
  local gater, experts = input[1], input[2]
  if torch.isTensor(experts) then
    local stacked, dim = experts, support.dimension(self, experts, self.dim or gater:dim())
    experts = {}
    for i = 1, stacked:size(dim) do
      experts[i] = stacked:dim() > 1 and stacked:select(dim, i) or stacked:narrow(1, i, 1)
    end
  end
  if
    #experts ~= gater:size(gater:dim())
    or gater:dim() == 2 and experts[1]:size(1) ~= gater:size(1)
  then
    expected(self, input, 'one gater element for each expert and sample')
  end
  return experts
end

-- The weights of expert i, one for each of its elements, with a row per sample.
local function gate(gater, i, expert)
  local column = support.rows(gater):narrow(2, i, 1)
  return column:expand(column:size(1), expert:nElement() / column:size(1))
end

function MixtureTable:updateOutput(input)
  support.require_table(self, input, 2)
  support.require_features(self, input[1])
  local experts = experts_of(self, input)
  self.output:resizeAs(experts[1]):zero()
  for i, expert in ipairs(experts) do
    self.output:addcmul(expert, gate(input[1], i, expert))
  end
  return self.output
end

function MixtureTable:updateGradInput(input, gradOutput)
  self.gradInput = nested.zeros(self.gradInput, input)
  local gradGater, gradExperts = support.rows(self.gradInput[1]), experts_of(self, self.gradInput)
  local terms = gradOutput.new()
  for i, expert in ipairs(experts_of(self, input)) do
    gradGater:select(2, i):copy(terms:cmul(expert, gradOutput):view(gradGater:size(1), -1):sum(2))
    gradExperts[i]:addcmul(gradOutput, gate(input[1], i, expert))
  end
  return self.gradInput
end
