-- Builds the forward and backward passes of layers and criteria that are one pair of THNN kernels.
-- In each builder, `settings(self, input)` returns the arguments that end both kernels' lists.
local raise = require('luatorch.errors').raise

local passes = {}

-- Returns `value`, which `owner` needs to be a tensor.
function passes.tensor(owner, value, role)
  if not torch.isTensor(value) then
    raise('%s expects a tensor as its %s, got %s', torch.type(owner), role, torch.type(value))
  end
  return value
end

-- The kernels for the type of `input`.
function passes.kernels(owner, input)
  local kernels = passes.tensor(owner, input, 'input').THNN
  if not kernels then
    raise('%s expects a FloatTensor or a DoubleTensor, got %s', torch.type(owner), input:type())
  end
  return kernels
end

local function no_settings() end

-- For a layer whose backward kernel needs only the input.
function passes.from_input(class, name, settings)
  local forward, backward = name .. '_updateOutput', name .. '_updateGradInput'
  settings = settings or no_settings

  function class:updateOutput(input)
    passes.kernels(self, input)[forward](input, self.output, settings(self, input))
    return self.output
  end

  function class:updateGradInput(input, gradOutput)
    passes.tensor(self, gradOutput, 'gradOutput')
    passes.kernels(self, input)[backward](input, gradOutput, self.gradInput, settings(self, input))
    return self.gradInput
  end
end

-- For a layer whose backward kernel takes the output too.
function passes.from_output(class, name, settings)
  settings = settings or no_settings
  passes.from_input(class, name, settings)
  local backward = name .. '_updateGradInput'

  function class:updateGradInput(input, gradOutput)
    local kernel = passes.kernels(self, input)[backward]
    passes.tensor(self, gradOutput, 'gradOutput')
    kernel(input, gradOutput, self.gradInput, self.output, settings(self, input))
    return self.gradInput
  end
end

-- A criterion's `sizeAverage`, as the boolean that kernels need.
function passes.averages(criterion)
  return criterion.sizeAverage and true or false
end

local function given_target(criterion, target)
  return passes.tensor(criterion, target, 'target')
end

-- For a criterion. `prepare(self, target, input)` returns the target tensor for the kernels.
function passes.loss(class, name, settings, prepare)
  local forward, backward = name .. '_updateOutput', name .. '_updateGradInput'
  settings, prepare = settings or passes.averages, prepare or given_target

  function class:updateOutput(input, target)
    local kernel = passes.kernels(self, input)[forward]
    self.output_tensor = self.output_tensor or input.new(1)
    kernel(input, prepare(self, target, input), self.output_tensor, settings(self, input))
    self.output = self.output_tensor[1]
    return self.output
  end

  function class:updateGradInput(input, target)
    local kernel = passes.kernels(self, input)[backward]
    kernel(input, prepare(self, target, input), self.gradInput, settings(self, input))
    return self.gradInput
  end
end

return passes
