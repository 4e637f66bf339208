-- The torch.Cuda*Tensor and torch.Cuda*Storage classes. An object of one is a CPU object under
-- another metatable, whose `__metatable` is the CPU class: torch.type tells the two apart, while
-- every op, which asks getmetatable, takes either. Methods mark the results that they make.
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local operands = require('luatorch.cuda.operands')
local support = require('luatorch.ffi.support')

local metatable_of, set_metatable, rawequal = debug.getmetatable, debug.setmetatable, rawequal
local is_tensor = torch.isTensor

local types = {}

local twins = {} -- CPU class -> Cuda class

local function mark(value)
  local twin = twins[metatable_of(value)]
  if twin then
    set_metatable(value, twin)
  end
  return value
end

-- A result that the caller gave, which is one of the first three arguments, keeps its type.
local function mark_if_new(result, a, b, c)
  if
    is_tensor(result) and not (rawequal(result, a) or rawequal(result, b) or rawequal(result, c))
  then
    mark(result)
  end
end

local function mark_results(a, b, c, ...)
  local first, second, third = ...
  mark_if_new(first, a, b, c)
  mark_if_new(second, a, b, c)
  mark_if_new(third, a, b, c)
  return ...
end

-- The function `name` of a CPU class's table. It is looked up at each call, as stubs get replaced.
local function marking(functions, name)
  local adapt = operands[name]
  return function(a, b, c, ...)
    if adapt then
      return mark_results(a, b, c, adapt(functions[name], a, b, c, ...))
    end
    return mark_results(a, b, c, functions[name](a, b, c, ...))
  end
end

-- Methods whose result has the type that the caller asks for.
local CONVERSIONS = { type = true, typeAs = true, real = true }

local function is_metamethod(name)
  return name:find('^__') and not name:find('__$')
end

local function define_class(owner, element, name)
  local cpu = class.metatables['torch.' .. element.name .. owner]
  local function construct(...)
    return mark(cpu.new(...))
  end
  local cuda = class.newmetatable(name, nil, construct, cpu.__gc, function()
    return mark(cpu.__factory())
  end)
  for key, value in pairs(cpu) do
    if type(value) == 'function' and key ~= 'new' and not is_metamethod(key) then
      cuda[key] = CONVERSIONS[key] and value or marking(cpu, key)
    end
  end
  cuda.__index, cuda.__newindex = class.fast_index(cuda), cpu.__newindex
  cuda.__metatable, cuda.__cpuName = cpu, cpu.__typename
  twins[cpu], handles.kinds[cuda] = cuda, handles.kinds[cpu]
  support['Any' .. owner][cuda], support.makers[name] = true, cuda.__factory
  return cuda, cpu
end

local function add_indexing(cuda, cpu)
  function cuda.__index(x, key)
    local method = type(key) == 'string' and cuda[key]
    if method then
      return method
    end
    return is_tensor(key) and x:maskedSelect(key) or mark(cpu.__index(x, key))
  end

  function cuda.__newindex(x, key, value)
    cpu.__newindex(x, is_tensor(key) and key:byte() or key, value)
  end
end

local function add_tensor_methods(cuda, cpu)
  cuda.torch = {}
  for name in pairs(cpu.torch) do
    cuda.torch[name] = marking(cpu.torch, name)
  end
  for _, name in ipairs({ 'split', 'chunk' }) do
    local function marking_each(...)
      local parts = cpu[name](...)
      for _, part in ipairs(parts) do
        mark(part)
      end
      return parts
    end
    cuda[name], cuda.torch[name] = cpu[name] and marking_each, cpu.torch[name] and marking_each
  end
  function cuda.storage(x)
    return mark(cpu.storage(x))
  end
  function cuda.getDevice()
    return cutorch.getDevice()
  end
end

local function cuda_name(element, owner)
  return 'torch.Cuda' .. (element.name == 'Float' and '' or element.name) .. owner
end

for _, element in ipairs(handles.ELEMENTS) do
  CONVERSIONS[element.name:lower()] = true
end
for _, element in ipairs(handles.ELEMENTS) do
  define_class('Storage', element, cuda_name(element, 'Storage'))
  local cuda, cpu = define_class('Tensor', element, cuda_name(element, 'Tensor'))
  add_indexing(cuda, cpu)
  add_tensor_methods(cuda, cpu)
end

for tensor_class in pairs(support.AnyTensor) do
  tensor_class.copyAsync = tensor_class.copy
  for _, element in ipairs(handles.ELEMENTS) do
    local name = cuda_name(element, 'Tensor')
    tensor_class['cuda' .. name:match('Cuda(.*)Tensor')] = function(x)
      return x:type(name)
    end
  end
end

-- A layer that was saved in this mode has CPU tensors, and a `_type` that says what they were.
function types.restore(layer)
  local cpu_name = class.metatables[layer._type].__cpuName
  for _, value in next, layer do
    if is_tensor(value) and class.typename(value) == cpu_name then
      mark(value)
    end
  end
end

return types
