-- Defines nn.CMaxTable or nn.CMinTable. `kind` is 'max' or 'min', and `beats` the comparison.
require('nn.Module')
local support = require('nn.support')

return function(name, kind, beats)
  local Extreme, parent = torch.class(name, 'nn.Module')
  local winners = kind .. 'Idx'

  function Extreme:__init()
    parent.__init(self)
    self.gradInput = {}
    -- Torch7 expects all of these in a saved model.
    for _, field in ipairs({ winners, 'mask', kind .. 'Vals', 'gradMaxVals' }) do
      self[field] = torch.Tensor()
    end
  end

  function Extreme:updateOutput(input)
    support.require_table(self, input)
    local output = self.output:resizeAs(input[1]):copy(input[1])
    self[winners] = (self[winners] or output.new()):resizeAs(output):fill(1)
    for i = 2, #input do
      self[winners]:maskedFill(torch[beats](input[i], output), i)
      torch['c' .. kind](output, input[i], output):resizeAs(input[1])
    end
    return output
  end

  function Extreme:updateGradInput(input, gradOutput)
    for i, gradient in ipairs(support.gradients_like(self, input)) do
      gradient:copy(gradOutput):maskedFill(self[winners]:ne(i), 0)
    end
    return self.gradInput
  end

  function Extreme:clearState()
    return parent.clearState(nn.utils.clear(self, winners))
  end
end
