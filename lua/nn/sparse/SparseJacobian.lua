-- nn.SparseJacobian
-- nn.Jacobian for a module whose input is a matrix of indices and values. Only the values, in
-- column 2, are randomised and differentiated.
require('nn.Jacobian')

local SparseJacobian = {}
nn.SparseJacobian = SparseJacobian

-- The gradient of the input's values. nn.SparseLinear gives one for every index, in a table.
local function gradient_of_values(gradInput, input)
  if type(gradInput) ~= 'table' then
    return gradInput:select(2, 2)
  end
  return gradInput[1] and gradInput[1]:select(2, 2):index(1, input:select(2, 1):long())
    or input.new()
end

-- What nn.Jacobian needs of a module, for one whose input is the vector of values alone.
local function on_values(module, input)
  local adapter = {}
  for _, name in ipairs({ 'parameters', 'zeroGradParameters' }) do
    adapter[name] = function()
      return module[name](module)
    end
  end
  for _, name in ipairs({ 'forward', 'accGradParameters', 'accUpdateGradParameters' }) do
    adapter[name] = function(_, values, ...)
      input:select(2, 2):copy(values)
      return module[name](module, input, ...)
    end
  end
  function adapter.updateGradInput(_, _, gradOutput)
    return gradient_of_values(module:updateGradInput(input, gradOutput), input)
  end
  return adapter
end

for _, name in ipairs({
  'forward',
  'forwardUpdate',
  'backward',
  'backwardUpdate',
  'testJacobian',
  'testJacobianParameters',
  'testJacobianUpdateParameters',
}) do
  SparseJacobian[name] = function(module, input, ...)
    local values = input:select(2, 2):clone()
    local result = nn.Jacobian[name](on_values(module, input), values, ...)
    input:select(2, 2):copy(values)
    return result
  end
end

-- It neither randomises nor differentiates the input, so it needs no adapter.
SparseJacobian.testAllUpdate = nn.Jacobian.testAllUpdate

-- How much a module's output and gradInput change when it is saved and loaded.
function SparseJacobian.testIO(module, input, low, high)
  input:select(2, 2):uniform(low or -2, high or 2)
  local gradOutput = module:forward(input):clone():uniform()
  local function pass(subject)
    local output = subject:forward(input):clone()
    return output, gradient_of_values(subject:backward(input, gradOutput), input):clone()
  end
  local before, gradBefore = pass(module)
  local after, gradAfter = pass(module:clone())
  return (before - after):abs():max(),
    gradBefore:dim() > 0 and (gradBefore - gradAfter):abs():max() or 0
end
