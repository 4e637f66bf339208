-- nn.hessian.enable()
-- Gives layers and criteria the Gauss-Newton estimate of the Hessian's diagonal (LeCun et al.,
-- "Efficient BackProp"). After initDiagHessianParameters(), updateDiagHessianInput and
-- accDiagHessianParameters mirror the backward pass, and parameters() returns a third list.
local raise = require('luatorch.errors').raise

local hessian = {}
nn.hessian = hessian

local GRADIENTS = { 'gradWeight', 'gradBias' }
local CURVATURES = { 'diagHessianWeight', 'diagHessianBias' }

-- Calls a method while the module's fields have other values.
local function call_with(fields, module, method, ...)
  local saved = {}
  for name, value in pairs(fields) do
    saved[name], module[name] = module[name], value
  end
  local ok, problem = pcall(module[method], module, ...)
  for name in pairs(fields) do
    module[name] = saved[name]
  end
  if not ok then
    error(problem, 0)
  end
end

local function result_for(module, input)
  module.diagHessianInput = module.diagHessianInput or input.new()
  return module.diagHessianInput
end

function hessian.initDiagHessianParameters(module, gradients, curvatures)
  for i, name in ipairs(gradients) do
    if module[name] then
      module[curvatures[i]] = module[curvatures[i]] or module[name]:clone():zero()
    end
  end
  result_for(module, module.output)
end

-- For a layer that is linear in its input: the backward pass with squared weights.
function hessian.updateDiagHessianInput(module, input, curvature, weights, squares)
  local fields = { gradInput = result_for(module, input) }
  for i, name in ipairs(weights) do
    module[squares[i]] = (module[squares[i]] or input.new()):cmul(module[name], module[name])
    fields[name] = module[squares[i]]
  end
  call_with(fields, module, 'updateGradInput', input, curvature)
  return module.diagHessianInput
end

-- For a layer that is linear in its parameters: their gradients for the squared input.
function hessian.accDiagHessianParameters(module, input, curvature, gradients, curvatures)
  -- A convolution would rather use the copy of its input that it kept, which is not squared.
  local fields = { finput = module.finput and module.finput.new() }
  for i, name in ipairs(gradients) do
    fields[name] = module[name] and module[curvatures[i]]
  end
  module.inputSq = (module.inputSq or input.new()):cmul(input, input)
  call_with(fields, module, 'accGradParameters', module.inputSq, curvature, 1)
end

-- For an elementwise layer: two backward passes multiply by the squared derivative.
function hessian.updateDiagHessianInputPointWise(module, input, curvature)
  local once = input.new()
  call_with({ gradInput = once }, module, 'updateGradInput', input, curvature)
  return hessian.updateDiagHessianInput(module, input, once, {})
end

local function undefined(module)
  raise('%s:updateDiagHessianInput() is undefined', torch.type(module))
end

local function extend_module(Module)
  local parameters, getParameters = Module.parameters, Module.getParameters
  Module.updateDiagHessianInput = undefined
  function Module:accDiagHessianParameters() end
  function Module:initDiagHessianParameters() end

  function Module:parameters()
    local values, gradients = parameters(self)
    if values then
      local curvatures = { self.diagHessianWeight }
      curvatures[#curvatures + 1] = self.diagHessianBias
      return values, gradients, curvatures
    end
  end

  function Module:getParameters()
    local values, gradients = getParameters(self)
    local curvatures = select(3, self:parameters())
    return values, gradients, curvatures and curvatures[1] and Module.flatten(curvatures) or nil
  end
end

local function extend_sequential(Sequential)
  function Sequential:initDiagHessianParameters()
    for _, module in ipairs(self.modules) do
      module:initDiagHessianParameters()
    end
  end

  for _, method in ipairs({ 'updateDiagHessianInput', 'accDiagHessianParameters' }) do
    Sequential[method] = function(self, input, curvature)
      for i = #self.modules, 1, -1 do
        local module, given = self.modules[i], i > 1 and self.modules[i - 1].output or input
        curvature = self:rethrowErrors(module, i, method, given, curvature)
          or module.diagHessianInput
      end
      self.diagHessianInput = curvature
      return curvature
    end
  end

  function Sequential:parameters()
    local values, gradients = nn.Container.parameters(self)
    local curvatures = {}
    for _, module in ipairs(self.modules) do
      for _, curvature in ipairs(select(3, module:parameters()) or {}) do
        curvatures[#curvatures + 1] = curvature
      end
    end
    return values, gradients, curvatures
  end
end

local function extend_linear(class)
  function class:initDiagHessianParameters()
    hessian.initDiagHessianParameters(self, GRADIENTS, CURVATURES)
  end
  function class:updateDiagHessianInput(input, curvature)
    return hessian.updateDiagHessianInput(self, input, curvature, { 'weight' }, { 'weightSq' })
  end
  function class:accDiagHessianParameters(input, curvature)
    hessian.accDiagHessianParameters(self, input, curvature, GRADIENTS, CURVATURES)
  end
end

local function extend_criteria()
  nn.Criterion.updateDiagHessianInput = undefined
  for name, curvature in pairs({ MSECriterion = 2, WeightedMSECriterion = 2, L1Cost = 1 }) do
    nn[name].updateDiagHessianInput = function(self, input)
      local count = self.sizeAverage and input:nElement() or 1
      return result_for(self, input):resizeAs(input):fill(curvature / count)
    end
  end
end

local enabled = false

function hessian.enable()
  if enabled then
    return
  end
  enabled = true
  extend_module(nn.Module)
  extend_sequential(nn.Sequential)
  extend_criteria()
  for _, name in ipairs({
    'Linear',
    'SpatialConvolution',
    'SpatialConvolutionLocal',
    'SpatialConvolutionMap',
    'SpatialFullConvolution',
    'SpatialFullConvolutionMap',
  }) do
    extend_linear(nn[name])
  end
  for _, name in ipairs({ 'Tanh', 'TanhShrink', 'Square', 'Sqrt' }) do
    nn[name].updateDiagHessianInput = hessian.updateDiagHessianInputPointWise
  end
  function nn.Reshape:updateDiagHessianInput(input, curvature)
    return hessian.updateDiagHessianInput(self, input, curvature, {})
  end
end

return hessian
