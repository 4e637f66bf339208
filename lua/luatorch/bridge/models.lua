-- What Python's callers of an nn module or criterion get beyond a plain call: their floats in the
-- model's type, and results of their own.
local class = require('luatorch.class')

local models = {}

local PASSES = {
  'forward',
  'backward',
  'backwardUpdate',
  'updateOutput',
  'updateGradInput',
  'accGradParameters',
  'accUpdateGradParameters',
}
local FLOATS =
  { ['torch.HalfTensor'] = true, ['torch.FloatTensor'] = true, ['torch.DoubleTensor'] = true }

local function is_model(value)
  return type(value) == 'table'
    and class.typename(value) ~= nil
    and (class.isTypeOf(value, 'nn.Module') or class.isTypeOf(value, 'nn.Criterion'))
end

-- `value` with change(tensor) for each tensor, also in plain tables. `seen` keeps sharing and circles.
local function mapped(value, change, seen)
  if seen[value] then
    return seen[value]
  elseif torch.isTensor(value) then
    seen[value] = change(value)
    return seen[value]
  elseif type(value) ~= 'table' or getmetatable(value) then
    return value
  end
  local copy = {}
  seen[value] = copy
  for key, item in next, value do
    copy[key] = mapped(item, change, seen)
  end
  return copy
end

local function clone(tensor)
  return tensor:clone()
end

-- A layer reuses its results, and another thread may call it as soon as this call has ended.
function models.copied(...)
  return unpack(mapped({ ... }, clone, {}), 1, select('#', ...))
end

-- The tensor type that a model starts with. A container's own says little: it is the default one
-- until the whole is converted.
local function type_of(model)
  local parameters = model.parameters and model:parameters()
  local first = parameters and parameters[1]
  if not first and type(model.modules) == 'table' and is_model(model.modules[1]) then
    return type_of(model.modules[1])
  end
  first = first or model.gradInput
  return torch.isTensor(first) and class.typename(first) or model._type
end

local function converted(model, ...)
  local wanted
  local function convert(tensor)
    if not FLOATS[class.typename(tensor)] then
      return tensor
    end
    wanted = wanted or type_of(model) or ''
    return (FLOATS[wanted] or wanted:find('^torch%.Cuda')) and tensor:type(wanted) or tensor
  end
  local arguments = { ... }
  for i = 1, select('#', ...) do
    local changed = false
    local copy = mapped(arguments[i], function(tensor)
      local result = convert(tensor)
      changed = changed or not rawequal(result, tensor)
      return result
    end, {})
    arguments[i] = changed and copy or arguments[i]
  end
  return unpack(arguments, 1, select('#', ...))
end

local function is_pass(callee, model)
  for _, name in ipairs(PASSES) do
    if rawequal(model[name], callee) then
      return true
    end
  end
  return false
end

local function call_method(method, model, ...)
  return models.copied(method(model, converted(model, ...)))
end

-- Calls anything.
function models.call(callee, ...)
  if is_model(callee) then
    return models.copied(callee(converted(callee, ...)))
  elseif is_model((...)) and is_pass(callee, (...)) then
    return call_method(callee, ...)
  end
  return callee(...)
end

-- The list of a container's layers, or nil for any other value.
function models.layers(value)
  return is_model(value) and type(value.modules) == 'table' and value.modules or nil
end

-- A module's printed form, or nil for any other value.
function models.printed(value)
  local ok, text = pcall(is_model(value) and tostring or error, value)
  return ok and text or nil
end

return models
