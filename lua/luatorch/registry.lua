-- Installs tables of functions into classes and packages, for luatorch/_lua/registry.py.
local support = require('luatorch.support')
local raise = require('luatorch.errors').raise

local registry = {}

-- function -> the name under which it was installed, such as 'torch.FloatTensor.add'.
registry.names = setmetatable({}, { __mode = 'k' })

-- class or method -> the Python class or function behind it, for its help text.
registry.implementations = setmetatable({}, { __mode = 'k' })

local function can_be_required(name)
  for _, search in ipairs(package.loaders) do
    if type((search(name))) == 'function' then
      return true
    end
  end
  return false
end

-- The package of that name, which is loaded if there is one and is otherwise made.
function registry.package(name)
  if package.loaded[name] == nil and can_be_required(name) then
    require(name)
  end
  if type(package.loaded[name]) ~= 'table' then
    local global = rawget(_G, name)
    package.loaded[name] = type(global) == 'table' and global or {}
  end
  return package.loaded[name]
end

-- A class's metatable, a table in one (such as 'torch.FloatTensor.THNN'), or a package.
local function resolve(target)
  local class_name, field = target:match('^(.*)%.([^.]*)$')
  local owner = support.classes[class_name]
  if not owner then
    return support.classes[target] or registry.package(target)
  elseif type(owner[field]) ~= 'table' then
    raise('%s has no table named %s; is its package loaded?', class_name, field)
  end
  return owner[field]
end

function registry.install(target, functions)
  local into = resolve(target)
  for name, value in pairs(functions) do
    into[name] = value
  end
end

local function stub_for(into, target, name, generate)
  local wrapper
  local function stub(...)
    if not wrapper then
      local source, python = generate(name)
      wrapper = assert(loadstring(source, ('=[%s.%s]'):format(target, name)))(support, python)
      registry.names[wrapper] = registry.names[stub]
      if rawget(into, name) == stub then
        rawset(into, name, wrapper)
      end
    end
    return wrapper(...)
  end
  registry.names[stub] = target .. '.' .. name
  return stub
end

function registry.install_declared(target, names, generate)
  local into = resolve(target)
  for name in names:gmatch('%S+') do
    rawset(into, name, stub_for(into, target, name, generate))
  end
end

local tensors, metatable_of = support.AnyTensor, debug.getmetatable

local function class_of_call(first, second)
  if tensors[metatable_of(first)] then
    return metatable_of(first)
  elseif tensors[metatable_of(second)] then
    return metatable_of(second)
  end
  local list = type(first) == 'table' and first or type(second) == 'table' and second
  if list and tensors[metatable_of(list[1])] then
    return metatable_of(list[1])
  end
  return getmetatable(torch.Tensor)
end

-- `torch.f(...)` goes to the class of the first tensor among the first two arguments, or in a list
-- there, or else to the default tensor class.
function registry.install_dispatchers(names)
  for name in names:gmatch('%S+') do
    torch[name] = function(first, second, ...)
      local class = class_of_call(first, second)
      local implementation = class.torch[name]
      if not implementation then
        raise('%s does not implement the torch.%s() function', class.__typename, name)
      end
      return implementation(first, second, ...)
    end
    registry.names[torch[name]] = 'torch.' .. name
  end
end

return registry
