-- Installs tables of functions into classes and packages, for luatorch/_lua/registry.py.
local support = require('luatorch.ffi.support')
local raise = require('luatorch.errors').raise

local registry = {}

-- The tables that hold declared ops, as { target, into, generate, stubs, wrappers }. There are
-- thousands of stubs, and every collection visits them, so each holds nothing but its name.
local families = {}

-- class or method -> the Python class or function behind it, for its help text.
registry.implementations = setmetatable({}, { __mode = 'k' })

-- function -> the declared op that it has replaced and extends.
registry.extended = setmetatable({}, { __mode = 'k' })

-- The name under which a declared op was installed, such as 'torch.FloatTensor.add'.
function registry.name_of(value)
  value = registry.extended[value] or value
  for _, family in ipairs(families) do
    for name, stub in pairs(family.stubs) do
      if value == stub or value == family.wrappers[name] then
        return family.target .. '.' .. name
      end
    end
  end
end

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

local function make_wrapper(family, name)
  local source, python = family.generate(name)
  local chunk = assert(loadstring(source, ('=[%s.%s]'):format(family.target, name)))
  family.wrappers[name] = chunk(support, python)
  if rawget(family.into, name) == family.stubs[name] then
    rawset(family.into, name, family.wrappers[name])
  end
  return family.wrappers[name]
end

local function new_family(target, generate)
  families[#families + 1] =
    { target = target, into = resolve(target), generate = generate, stubs = {}, wrappers = {} }
  return families[#families]
end

function registry.install_declared(target, names, generate)
  local family = new_family(target, generate)
  for name in names:gmatch('%S+') do
    family.stubs[name] = function(...)
      return (family.wrappers[name] or make_wrapper(family, name))(...)
    end
    rawset(family.into, name, family.stubs[name])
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
  local family = new_family('torch')
  for name in names:gmatch('%S+') do
    torch[name] = function(first, second, ...)
      local class = class_of_call(first, second)
      local implementation = class.torch[name]
      if not implementation then
        raise('%s does not implement the torch.%s() function', class.__typename, name)
      end
      return implementation(first, second, ...)
    end
    family.stubs[name] = torch[name]
  end
end

return registry
