-- nn.Jacobian
-- Checks a module's derivatives against finite differences. A Jacobian has a row for each element
-- of the input or parameter, and a column for each element of the output. The test functions fill
-- the input with numbers from [low, high], by default [-2, 2], and return the largest difference.
local Jacobian = {}
nn.Jacobian = Jacobian

local STEP = 1e-6

local function as_vector(tensor)
  return tensor.new(tensor:storage(), tensor:storageOffset(), tensor:nElement())
end

local function randomise(tensor, low, high)
  low, high = low or -2, high or 2
  tensor:copy(torch.rand(tensor:nElement()):mul(high - low):add(low))
end

local function distance(a, b)
  return (a - b):abs():max()
end

-- Column i is column(gradOutput), where gradOutput is the i-th unit vector.
local function by_columns(module, input, rows, column)
  local output = module:forward(input)
  local gradOutput = output.new():resizeAs(output)
  local result = torch.Tensor(rows, output:nElement())
  for i = 1, output:nElement() do
    as_vector(gradOutput:zero())[i] = 1
    result:select(2, i):copy(column(gradOutput))
  end
  return result
end

function Jacobian.backward(module, input, parameter, gradient)
  return by_columns(module, input, (parameter or input):nElement(), function(gradOutput)
    module:zeroGradParameters()
    local gradInput = module:updateGradInput(input, gradOutput)
    module:accGradParameters(input, gradOutput)
    return parameter and gradient or gradInput
  end)
end

-- Column i is the parameter after a step of rate 1 down the gradient of output i.
function Jacobian.backwardUpdate(module, input, parameter)
  local parameters, originals = module:parameters(), {}
  for i, tensor in ipairs(parameters) do
    originals[i] = tensor:clone()
  end
  local function restore()
    for i, tensor in ipairs(parameters) do
      tensor:copy(originals[i])
    end
  end
  local result = by_columns(module, input, parameter:nElement(), function(gradOutput)
    restore()
    module:updateGradInput(input, gradOutput)
    module:accUpdateGradParameters(input, gradOutput, 1)
    return parameter
  end)
  restore()
  return result
end

function Jacobian.forward(module, input, parameter, step)
  step = step or STEP
  local elements = as_vector(parameter or input)
  local result = torch.Tensor(elements:nElement(), module:forward(input):nElement())
  local below = torch.Tensor(result:size(2))
  for i = 1, elements:nElement() do
    local original = elements[i]
    elements[i] = original - step
    below:copy(module:forward(input))
    elements[i] = original + step
    result[i]:copy(module:forward(input)):add(-1, below):div(2 * step)
    elements[i] = original
  end
  return result
end

function Jacobian.forwardUpdate(module, input, parameter, step)
  local result = Jacobian.forward(module, input, parameter, step):mul(-1)
  return result:add(torch.Tensor(parameter:nElement(), 1):copy(parameter):expandAs(result))
end

function Jacobian.testJacobian(module, input, low, high, step)
  randomise(input, low, high)
  return distance(Jacobian.forward(module, input, input, step), Jacobian.backward(module, input))
end

function Jacobian.testJacobianParameters(module, input, parameter, gradient, low, high, step)
  randomise(input, low, high)
  randomise(parameter, low, high)
  local analytic = Jacobian.backward(module, input, parameter, gradient)
  return distance(Jacobian.forward(module, input, parameter, step), analytic)
end

function Jacobian.testJacobianUpdateParameters(module, input, parameter, low, high, step)
  randomise(input, low, high)
  randomise(parameter, low, high)
  local analytic = Jacobian.backwardUpdate(module, input, parameter)
  return distance(Jacobian.forwardUpdate(module, input, parameter, step), analytic)
end

-- How much a module's output and gradInput change when it is saved and loaded.
function Jacobian.testIO(module, input, low, high)
  randomise(input, low, high)
  local output = module:forward(input):clone()
  local gradOutput = output:clone():copy(torch.rand(output:nElement()))
  local function pass(subject)
    subject:forward(input)
    subject:zeroGradParameters()
    subject:updateGradInput(input, gradOutput)
    subject:accGradParameters(input, gradOutput)
    return subject.output:clone(), subject.gradInput:clone()
  end
  local before, gradBefore = pass(module)
  local after, gradAfter = pass(torch.deserialize(torch.serialize(module:clearState())))
  return distance(before, after), gradBefore:dim() > 0 and distance(gradBefore, gradAfter) or 0
end

local UPDATES = {
  accGradParameters = function(module, input, gradOutput, rate)
    module:zeroGradParameters()
    module:accGradParameters(input, gradOutput)
    module:updateParameters(rate)
  end,
  accUpdateGradParameters = function(module, input, gradOutput, rate)
    module:accUpdateGradParameters(input, gradOutput, rate)
  end,
}

-- For each way of updating the field `weight`, how far it lands from a plain gradient step.
function Jacobian.testAllUpdate(module, input, weight, gradWeight)
  local rate, differences = torch.uniform(0.1, 1), {}
  local reference = module:clone()
  local output = reference:forward(input)
  local gradOutput = output.new():resizeAs(output):uniform(-1, 1)
  reference:zeroGradParameters()
  reference:backward(input, gradOutput)
  for name, update in pairs(UPDATES) do
    local first = module:clone()
    local groups =
      { [name] = { module:clone() }, [name .. ' [shared]'] = { first, first:clone(weight) } }
    for label, group in pairs(groups) do
      for _, member in ipairs(group) do
        member:forward(input)
        member:updateGradInput(input, gradOutput)
      end
      for _, member in ipairs(group) do
        update(member, input, gradOutput, rate)
      end
      local expected = module[weight] - reference[gradWeight] * (rate * #group)
      differences[label] = (group[#group][weight] - expected):norm()
    end
  end
  return differences
end

-- What nn.hessian's methods leave in the field `name`, for each unit vector of curvature.
function Jacobian.backwardDiagHessian(module, input, name)
  module:initDiagHessianParameters()
  local size = name == 'diagHessianInput' and input:nElement() or module[name]:nElement()
  return by_columns(module, input, size, function(curvature)
    for _, field in ipairs({ 'diagHessianWeight', 'diagHessianBias' }) do
      nn.utils.recursiveFill({ module[field] }, 0)
    end
    module:updateDiagHessianInput(input, curvature)
    module:accDiagHessianParameters(input, curvature)
    return module[name]
  end)
end

-- The same from first derivatives, whose squares it is in a linear module.
function Jacobian.linearModuleDiagHessian(module, input, name)
  local gradient = name ~= 'gradInput' and module[name] or nil
  return Jacobian.backward(module, input, gradient, gradient):pow(2)
end

function Jacobian.testDiagHessian(module, input, gradientName, hessianName, low, high)
  randomise(input, low, high)
  local analytic = Jacobian.backwardDiagHessian(module, input, hessianName)
  return distance(Jacobian.linearModuleDiagHessian(module, input, gradientName), analytic)
end

for _, part in ipairs({ 'Input', 'Weight', 'Bias' }) do
  Jacobian['testDiagHessian' .. part] = function(module, input, low, high)
    return Jacobian.testDiagHessian(module, input, 'grad' .. part, 'diagHessian' .. part, low, high)
  end
end

return Jacobian
