-- Turns the targets and weights that criteria accept into tensors that pair with the input.
local passes = require('nn.passes')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local targets = {}

-- Class labels. The kernels take a tensor of any type; a number is put into the field `name`.
function targets.labels(criterion, target, name)
  if type(target) ~= 'number' then
    return passes.tensor(criterion, target, 'target')
  elseif torch.type(criterion[name]) ~= 'torch.LongTensor' then
    criterion[name] = torch.LongTensor(1)
  end
  return criterion[name]:resize(1):fill(target)
end

-- A number, or a tensor of any type, as a tensor with the type and sizes of `like`.
function targets.like(criterion, target, like)
  passes.tensor(criterion, like, 'input')
  if type(target) == 'number' then
    return like.new(like:size()):fill(target)
  elseif passes.tensor(criterion, target, 'target'):nElement() ~= like:nElement() then
    raise(
      '%s expects %d targets, got %d',
      torch.type(criterion),
      like:nElement(),
      target:nElement()
    )
  end
  return like.new(like:size()):copy(target)
end

-- Optional weights, one for each class.
function targets.class_weights(criterion, weights)
  if weights and passes.tensor(criterion, weights, 'weights'):dim() ~= 1 then
    raise('weights input should be 1-D Tensor, got %dD', weights:dim())
  end
  return weights or nil
end

-- Weights for a whole input, or for one sample and so repeated over the batch.
function targets.spread(weights, input)
  if not weights or weights:nElement() == input:nElement() then
    return weights
  elseif weights:nElement() * input:size(1) ~= input:nElement() then
    raise(
      '%d weights fit neither the input (%s) nor one sample of it',
      weights:nElement(),
      table.concat(input:size():totable(), 'x')
    )
  end
  return weights:contiguous():view(1, -1):expand(input:size(1), weights:nElement())
end

-- The two tensors that a criterion of pairs compares.
function targets.pair(criterion, input)
  if not (support.is_pair(input) and torch.isTensor(input[1]) and torch.isTensor(input[2])) then
    raise('%s expects a table of two tensors, got %s', torch.type(criterion), torch.type(input))
  end
  return input[1], input[2]
end

-- What a total over `count` terms is multiplied by.
function targets.share(criterion, count)
  return criterion.sizeAverage and 1 / count or 1
end

return targets
