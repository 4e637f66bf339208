-- nn.Maxout(inputSize, outputSize, pieces [, preprocess])
-- Each output is the largest of `pieces` linear functions of the input. The module `preprocess`
-- is applied to them first.
require('nn.Sequential')

local Maxout, parent = torch.class('nn.Maxout', 'nn.Sequential')

function Maxout:__init(inputSize, outputSize, pieces, preprocess)
  parent.__init(self)
  self:add(nn.Linear(inputSize, outputSize * pieces))
  self:add(nn.View(pieces, outputSize):setNumInputDims(1))
  if preprocess then
    self:add(preprocess)
  end
  self:add(nn.Max(1, 2))
end
