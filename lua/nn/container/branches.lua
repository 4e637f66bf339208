-- What containers of side-by-side modules share.
local nested = require('nn.nested')
local support = require('nn.support')

local branches = {}

-- The list of the modules' outputs for one input.
function branches.outputs(container, input)
  local outputs = {}
  for i, module in ipairs(container.modules) do
    outputs[i] = container:rethrowErrors(module, i, 'updateOutput', input)
  end
  return outputs
end

-- Gives a class its backward methods, from pass(self, method, input, gradOutput, scale, wanted).
-- That calls `method` of each module, and gathers their results in self.gradInput if `wanted`.
-- With `fused`, `backward` takes one pass and not two. Only some of Torch7's containers do that,
-- and subclasses of the others count on their own updateGradInput being called.
function branches.define_backward(class, pass, fused)
  for method, wanted in pairs({
    updateGradInput = true,
    backward = fused,
    accGradParameters = false,
    accUpdateGradParameters = false,
  }) do
    local scaled = method ~= 'updateGradInput'
    class[method] = function(self, input, gradOutput, scale)
      pass(self, method, input, gradOutput, scaled and (scale or 1) or nil, wanted)
      return wanted and self.gradInput or nil
    end
  end
end

-- Adds the gradient of branch i to the container's. It cannot wait for the next branch: programs
-- that save memory let branches share one buffer.
function branches.add_gradient(container, i, input, gradient)
  local total = container.gradInput
  if not total then
    return
  elseif i > 1 then
    container.gradInput = nested.add(total, total, gradient)
  elseif type(gradient) == 'table' or torch.isTensor(gradient) and gradient:dim() > 0 then
    container.gradInput = nested.copy(total, gradient)
  else
    container.gradInput = nested.zeros(total, input) or total
  end
end

function branches.describe(container)
  local lines = { torch.type(container) .. ' {', '  input' }
  for i, module in ipairs(container.modules) do
    local stem = i < #container.modules and '    |' or '     '
    lines[i + 2] = ('%s`-> (%d): %s'):format(stem, i, support.indented(module, stem .. '    '))
  end
  return table.concat(lines, '\n') .. '\n     ... -> output\n}'
end

return branches
