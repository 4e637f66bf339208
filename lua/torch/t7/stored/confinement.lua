-- The limits on a function from a file. Its translation passes each value that it did not make through
-- `admit`, so that it never holds what rights.lua closes, wherever that comes from. Nor does it hold a
-- class or a package, which it could change under code that has no limits: it gets a read-only view.
local class = require('luatorch.class')
local raise = require('luatorch.errors').raise
local rights = require('torch.t7.stored.rights')

local type, next, rawequal, metatable_of = type, next, rawequal, debug.getmetatable

local confinement = {}

local PACKAGES = ' bit coroutine cudnn cunn cutorch graph image math nn nngraph optim string table '
  .. 'tds torch '

local function refuse(template, what)
  raise(
    'a function from a file may not %s. If you trust the file, run `th --trust`, or load it with '
      .. '{bytecode = true}',
    template:format(tostring(what))
  )
end

local function weak(mode)
  return setmetatable({}, { __mode = mode })
end

local verdicts = weak('k') -- function -> 'computes', 'foreign' or 'closed'
local views, viewed = weak('kv'), weak('kv') -- table -> its view, and back
local substitutes = {} -- what a confined function gets in a value's place

-- Lets confined functions hold a function: another of their kind, or one of this file's.
function confinement.allow(callable)
  verdicts[callable] = 'computes'
  return callable
end
local allow = confinement.allow

-- A storage can also be made from a file's name, or from an address.
local function in_memory_only(construct)
  return allow(function(first, second, ...)
    if type(first) == 'string' or type(first) == 'number' and second ~= nil then
      refuse('%s', 'make a storage from a file or an address')
    end
    return construct(first, second, ...)
  end)
end

local function verdict_on(callable)
  if not verdicts[callable] then
    local verdict, made = rights.of(callable), rights.class_made_by(callable)
    if made and type(made.__init) == 'function' and rights.of(made.__init) == 'closed' then
      verdict = 'closed'
    elseif made and class.metatype(made):find('^torch%..*Storage$') then
      substitutes[callable] = in_memory_only(callable)
    end
    verdicts[callable] = verdict
  end
  return verdicts[callable]
end

-- The class that a table is, or whose constructor it is.
local function class_of(value)
  local shown = getmetatable(value)
  return class.metatype(value) and value
    or not rawequal(shown, metatable_of(value)) and class.metatype(shown) and shown
end

local view_of

-- Returns the value, or what stands for it. `name` is the key that it was found under, if any.
local function admit(value, name)
  local kind = type(value)
  if kind == 'table' then
    local is_shared = not viewed[value] and (class_of(value) or name == 'THNN')
    return is_shared and view_of(value, name) or substitutes[value] or value
  elseif kind == 'function' then
    if verdict_on(value) == 'closed' then
      refuse('use %s', name or 'this function')
    end
    return substitutes[value] or value
  elseif kind == 'userdata' and not class.typename(value) then
    return substitutes[value] or refuse('use %s', name or 'an open file or an object from outside')
  elseif kind == 'cdata' and not tostring(value):find('^%-?%d[%w.+-]*[Li]$') then
    refuse('use %s', 'the FFI')
  end
  return value
end
confinement.admit = admit

function confinement.admit_all(...)
  local count, values = select('#', ...), { ... }
  for i = 1, count do
    values[i] = admit(values[i])
  end
  return unpack(values, 1, count)
end

-- Whether a table holds only numbers, booleans, tensors and tables of them.
local function is_numeric(value, seen)
  if type(value) ~= 'table' then
    return type(value) == 'number' or type(value) == 'boolean' or torch.isTensor(value)
  elseif not seen[value] then
    seen[value] = true
    for key, item in next, value do
      if not (is_numeric(item, seen) and (type(key) == 'string' or is_numeric(key, seen))) then
        return false
      end
    end
  end
  return not metatable_of(value)
end

local numeric = weak('k')

-- The same as `admit`, for a member of the globals, a package or a class. A function there was not
-- handed over, so it has to be known to be harmless, unless it is a method.
local function expose(value, name, is_method)
  local kind = type(value)
  if kind == 'function' and not is_method and not substitutes[value] then
    return verdict_on(value) == 'computes' and admit(value, name) or refuse('use %s', name)
  elseif kind ~= 'table' or viewed[value] or substitutes[value] then
    return substitutes[value] or admit(value, name)
  elseif rawequal(value, package) or rawequal(value, package.loaded) then
    refuse('use %s', name)
  elseif class.typename(value) and not class.metatype(value) then
    return value
  end
  numeric[value] = numeric[value] or not views[value] and not is_method and is_numeric(value, {})
  return numeric[value] and value or view_of(value, name)
end

local function copy_of(view)
  local copy = {}
  for key in next, viewed[view] do
    copy[admit(key)] = view[key]
  end
  return copy
end

function view_of(real, name)
  local view = views[real]
  if view then
    return view
  end
  local its_class = class_of(real)
  name = class.metatype(its_class) or type(name) == 'string' and name or 'a table'
  view = setmetatable({}, {
    __metatable = its_class and getmetatable(real) or false, -- for torch.isTypeOf
    __index = function(_, key)
      return expose(real[key], name .. '.' .. tostring(key), its_class)
    end,
    __newindex = function()
      refuse('change %s', name)
    end,
    __call = function(self, ...)
      return (its_class and self.new or refuse('call %s', name))(...)
    end,
    __len = function()
      return #real
    end,
    __pairs = function(self)
      return pairs(copy_of(self))
    end,
    __ipairs = function(self)
      return ipairs(copy_of(self))
    end,
  })
  views[real], viewed[view] = view, real
  return view
end

-- The globals. A confined function can set one, unless the script's holds text or code.
local assigned = {}
local environment = setmetatable({}, {
  __metatable = false,
  __index = function(_, name)
    return expose(_G[name], name)
  end,
  __newindex = function(_, name, value)
    local old = rawget(_G, name)
    local is_data = old == nil or is_numeric(old, {})
    if not (is_data or rawequal(old, assigned[name])) then
      refuse('change the global %s', name)
    end
    _G[name], assigned[name] = value, type(value) ~= 'userdata' and value or nil
    if type(value) == 'table' then
      numeric[value] = true -- it is the function's own, whatever it holds
    end
  end,
})
confinement.environment, substitutes[_G], viewed[environment] = environment, environment, _G

-- These look past a metatable, and so would see a view as empty.
for _, read in ipairs({ next, rawget, rawlen, unpack, table.concat, table.maxn, table.getn }) do
  substitutes[read] = allow(function(list, ...)
    return read(viewed[list] and copy_of(list) or list, ...)
  end)
end
for _, change in ipairs({ rawset, table.insert, table.remove, table.sort }) do
  substitutes[change] = allow(function(list, ...)
    return change(viewed[list] and refuse('change %s', 'a table of the script') or list, ...)
  end)
end

substitutes[getmetatable] = allow(function(value)
  local metatable = getmetatable(value)
  return type(value) ~= 'table' and type(metatable) == 'table' and view_of(metatable)
    or admit(metatable)
end)

substitutes[setmetatable] = allow(function(object, metatable)
  local real = viewed[metatable]
  return setmetatable(object, class.metatype(real) and real or metatable)
end)

substitutes[torch.setmetatable] = allow(function(object, name)
  return torch.setmetatable(viewed[object] and refuse('change %s', 'a package') or object, name)
end)

substitutes[require] = allow(function(name)
  if type(name) ~= 'string' or name:find(' ') or not PACKAGES:find(' ' .. name .. ' ', 1, true) then
    refuse("require '%s'", name)
  end
  local loaded = require(name)
  return type(loaded) == 'table' and view_of(loaded, name) or true
end)

for _, name in ipairs({ 'stdout', 'stderr' }) do
  local stream = {}
  for _, method in ipairs({ 'write', 'flush' }) do
    stream[method] = allow(function(_, ...)
      io[name][method](io[name], ...)
      return stream
    end)
  end
  substitutes[io[name]] = stream
end

return confinement
