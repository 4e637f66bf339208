-- Layers that leave their work to a layer that they hold.
local children = require('nn.children')

local delegation = {}

local function adopted(layer, field, result)
  layer[field] = result
  return result
end

local passes = {}

function passes:updateOutput(input)
  return adopted(self, 'output', self:_delegate():updateOutput(input))
end

function passes:updateGradInput(input, gradOutput)
  return adopted(self, 'gradInput', self:_delegate():updateGradInput(input, gradOutput))
end

function passes:accGradParameters(input, gradOutput, scale)
  self:_delegate():accGradParameters(input, gradOutput, scale)
end

function passes:accUpdateGradParameters(input, gradOutput, scale)
  self:_delegate():accUpdateGradParameters(input, gradOutput, scale)
end

function passes:sharedAccUpdateGradParameters(input, gradOutput, scale)
  self:_delegate():sharedAccUpdateGradParameters(input, gradOutput, scale)
end

-- Gives a class these methods. Each calls that of inner(self), and adopts its result if it has one.
function delegation.pass_on(class, inner, ...)
  class._delegate = inner
  for _, method in ipairs({ ... }) do
    class[method] = passes[method]
  end
end

-- The clearState of a layer that is no container, but has layers in its fields.
function delegation.clearState(layer)
  for _, held in ipairs((children.of(layer))) do
    held:clearState()
  end
  return nn.Module.clearState(layer)
end

return delegation
