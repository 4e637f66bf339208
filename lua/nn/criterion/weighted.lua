-- Weighted sums of criteria. The terms are in the list `criterions`, and their factors in `weights`.
local nested = require('nn.nested')
local raise = require('luatorch.errors').raise

-- Gives a class add, updateOutput and updateGradInput. operands(self, i, input, target) returns what
-- term i compares, and part(gradient, i) the share of the input's gradient that it adds to.
return function(class, operands, part)
  function class:add(criterion, weight)
    local count, weights = #self.criterions + 1, self.weights
    self.criterions[count] = criterion or raise('no criterion provided')
    if torch.isStorage(weights) then
      weights:resize(count)
    end
    weights[count] = weight or 1
    return self
  end

  function class:updateOutput(input, target)
    local terms, weights, total = self.criterions, self.weights, 0
    for i = 1, #terms do
      total = total + weights[i] * terms[i]:updateOutput(operands(self, i, input, target))
    end
    self.output = total
    return total
  end

  function class:updateGradInput(input, target)
    local terms, weights, total = self.criterions, self.weights, nested.zeros(self.gradInput, input)
    for i = 1, #terms do
      local gradient = terms[i]:updateGradInput(operands(self, i, input, target))
      nn.utils.recursiveAdd(part(total, i), weights[i], gradient)
    end
    self.gradInput = total
    return total
  end
end
