-- torch.autograd: Variables, which record what is done with them so that it can be differentiated.
-- They run on the engine that Python's luatorch.autograd uses.
local engine = require('luatorch.bridge.host').import('autograd')
local raise = require('luatorch.errors').raise
local registry = require('luatorch.bridge.registry')

local autograd = {
  apply = engine.apply,
  grad = engine.grad,
  gradcheck = engine.gradcheck,
  is_grad_enabled = engine.is_grad_enabled,
}
-- The class is put into the package of its name, which must be found loaded.
package.loaded['torch.autograd'], torch.autograd = autograd, autograd
engine.register()

local Variable = torch.getmetatable('torch.autograd.Variable')

local function is_variable(value)
  return getmetatable(value) == Variable
end

local function data_of(value, ...)
  if select('#', ...) == 0 then
    return is_variable(value) and value.data or value
  end
  return (data_of(value)), data_of(...)
end

-- Whether a Variable is among the arguments, or in a list there.
local function has_variable(value, ...)
  if is_variable(value) then
    return true
  end
  for _, item in ipairs(type(value) == 'table' and not getmetatable(value) and value or {}) do
    if is_variable(item) then
      return true
    end
  end
  return select('#', ...) > 0 and has_variable(...)
end

local function extend_function(name, on_variables)
  local on_tensors = torch[name]
  torch[name] = function(...)
    return (has_variable(...) and on_variables or on_tensors)(...)
  end
  registry.extended[torch[name]] = on_tensors
end

-- Like a tensor class, this one has its methods, and in its field `torch` its functions.
Variable.torch = {}
for style, target in pairs({ method = '', ['function'] = '.torch' }) do
  registry.install_declared(Variable.__typename .. target, engine.declared(style), function(name)
    return engine.generate(style, name)
  end)
end
for name, on_variables in pairs(Variable.torch) do
  extend_function(name, on_variables)
end

-- These have no gradient, and give what they give for `.data`.
local QUESTIONS = 'dim nDimension nElement numel size stride isContiguous isSize isSameSizeAs '
  .. 'totable nonzero equal lt le gt ge eq ne'
for name in QUESTIONS:gmatch('%S+') do
  Variable[name] = function(...)
    return (...).data[name](data_of(...))
  end
  if torch[name] then
    extend_function(name, function(...)
      return torch[name](data_of(...))
    end)
  end
end

for name in ('Byte Char Short Int Long Float Double'):gmatch('%S+') do
  Variable[name:lower()] = function(self)
    return self:type('torch.' .. name .. 'Tensor')
  end
end

function Variable:typeAs(like)
  return self:type(like:type())
end

function Variable:__len__()
  return self:size()
end

function Variable:__tostring__()
  local history = self.grad_fn and ' from ' .. self.grad_fn
    or self.requires_grad and ' that requires a gradient'
    or ''
  return ('Variable%s:\n%s'):format(history, tostring(self.data))
end

function Variable:__unm__()
  return engine.operate('*', self, -1)
end

-- Lua asks the left operand first, so tensors must pass a Variable on their right along.
local OPERATORS = { add = '+', sub = '-', mul = '*', div = '/', mod = '%', pow = '^' }
for name, symbol in pairs(OPERATORS) do
  local event = '__' .. name .. '__'
  Variable[event] = function(a, b)
    return engine.operate(symbol, a, b)
  end
end

-- Makes the operators of a floating tensor class take a Variable on their right.
function Variable.__extend(tensor)
  for name in pairs(OPERATORS) do
    local event = '__' .. name .. '__'
    local on_tensors = tensor[event]
    tensor[event] = on_tensors
      and function(a, b)
        return (is_variable(b) and Variable[event] or on_tensors)(a, b)
      end
  end
end

for name in ('Float Double Cuda CudaDouble'):gmatch('%S+') do
  Variable.__extend(torch.getmetatable('torch.' .. name .. 'Tensor') or {})
end

local function restore(enabled, ok, ...)
  engine.set_grad_enabled(enabled)
  if not ok then
    error((...), 0)
  end
  return ...
end

-- Each calls body(...) with recording off or on, and returns its results.
for name, enabled in pairs({ no_grad = false, enable_grad = true }) do
  autograd[name] = function(body, ...)
    return restore(engine.set_grad_enabled(enabled), pcall(body, ...))
  end
end

-- Makes a function of Variables from {forward = function(ctx, ...), backward = function(ctx, ...)},
-- which take and return plain tensors. `ctx` is a new table for each call.
function autograd.Function(definition)
  if type(definition) ~= 'table' or not (definition.forward and definition.backward) then
    raise('Function expects a table with the functions forward and backward')
  end
  return function(...)
    return engine.call_function(definition, {}, ...)
  end
end

return autograd
