-- Layers that leave their work to a layer that they hold.
local children = require('nn.children')

local delegation = {}

local RESULTS = { updateOutput = 'output', updateGradInput = 'gradInput' }

-- Gives a class these methods. Each calls that of inner(self), and adopts its result if it has one.
function delegation.pass_on(class, inner, ...)
  for _, method in ipairs({ ... }) do
    local field = RESULTS[method]
    class[method] = function(self, input, gradOutput, scale)
      local layer = inner(self)
      local result = layer[method](layer, input, gradOutput, scale)
      if field then
        self[field] = result
        return result
      end
    end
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
