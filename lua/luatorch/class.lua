-- Torch7's class system. A class is a metatable, whose own metatable is its parent class, and a
-- constructor table that forwards reads and writes to it.
local guarded = require('luatorch.ffi.finalisers').guarded
local raise = require('luatorch.errors').raise

local metatable_of, rawget, rawset, type = debug.getmetatable, rawget, rawset, type

local class = {}

local metatables, names = {}, setmetatable({}, { __mode = 'k' })
class.metatables = metatables

-- Scripts recognise classes in Lua's registry, and clear a name there to define it anew.
local registry = debug.getregistry()

function class.typename(object)
  return names[metatable_of(object)]
end

function class.type(object)
  return names[metatable_of(object)] or type(object)
end

local function lookup(metatable, key)
  while names[metatable] do
    local value = rawget(metatable, key)
    if value ~= nil then
      return value
    end
    metatable = metatable_of(metatable)
  end
end

-- `__index__` returns a value and true, or false to let the class answer.
local function index_with_handler(object, key)
  local metatable = metatable_of(object)
  local handler = not names[object] and lookup(metatable, '__index__')
  if handler then
    local value, handled = handler(object, key)
    if handled then
      return value
    end
  end
  return lookup(metatable, key)
end

-- The same for a class with no parent, without the loops, which LuaJIT compiles badly.
function class.fast_index(metatable)
  return function(object, key)
    if type(object) == 'userdata' then
      local value, handled = metatable.__index__(object, key)
      if handled then
        return value
      end
    end
    return metatable[key]
  end
end

-- Method lookup is a plain chain of tables, except in classes that have an `__index__`.
function class.honour_index_handlers()
  for metatable in pairs(names) do
    if rawequal(rawget(metatable, '__index'), metatable) and lookup(metatable, '__index__') then
      rawset(metatable, '__index', index_with_handler)
    end
  end
end

local function newindex(object, key, value)
  if names[object] then
    rawset(object, key, value)
    if key == '__index__' then
      class.honour_index_handlers()
    end
    return
  end
  local handler = metatable_of(object).__newindex__
  if handler and handler(object, key, value) then
    return
  elseif type(object) ~= 'table' then
    raise('the class %s cannot be indexed', class.type(object))
  end
  rawset(object, key, value)
end

-- Makes a table an object of a class. Scripts walk up `getmetatable` until it gives nil, so a class
-- with no parent has no metatable that could see its `__index__` being defined: we look for it here.
function class.instance(object, metatable)
  if metatable.__index__ and rawequal(metatable.__index, metatable) then
    class.honour_index_handlers()
  end
  return setmetatable(object, metatable)
end

local function handler_of(object, key)
  local metatable = metatable_of(object)
  return names[metatable] and metatable[key]
end

-- Each metamethod `__op` forwards to the `__op__` that the class has at the time.
local metamethods = { __newindex = newindex }

for event, description in pairs({
  __add = 'addition',
  __sub = 'subtraction',
  __mul = 'multiplication',
  __div = 'division',
  __mod = 'modulo',
  __pow = 'power',
  __concat = 'concat',
  __lt = 'less-than',
  __le = 'less-than-or-equal',
}) do
  local key = event .. '__'
  metamethods[event] = function(a, b)
    local handler = handler_of(a, key) or handler_of(b, key)
    if not handler then
      raise('both %s and %s have no %s operator', class.type(a), class.type(b), description)
    end
    return handler(a, b)
  end
end

for event, description in pairs({ __unm = 'negation', __len = 'length', __call = 'call' }) do
  local key = event .. '__'
  metamethods[event] = function(object, ...)
    local handler = handler_of(object, key)
    if not handler then
      raise('%s has no %s operator', class.type(object), description)
    end
    return handler(object, ...)
  end
end

function metamethods.__eq(a, b)
  local handler = handler_of(a, '__eq__')
  return handler and handler(a, b) or false
end

function metamethods.__tostring(object)
  local handler = handler_of(object, '__tostring__')
  if handler then
    return handler(object)
  end
  return class.type(object)
end

-- The table that gets the constructor of 'a.b.C' is the global a.b.
local function module_of(name)
  local module = _G
  for part in name:gmatch('([^.]*)%.') do
    module = module[part]
    if type(module) ~= 'table' then
      raise(
        'while creating metatable %s: bad argument #1 (%s is an invalid module name)',
        name,
        part
      )
    end
  end
  return module
end

-- A class whose objects know their type, but which cannot be found by its name.
function class.unlisted(name, parent)
  local metatable = { __typename = name, __version = 1 }
  for event, metamethod in pairs(metamethods) do
    metatable[event] = metamethod
  end
  metatable.__index = parent
      and rawget(parent, '__index') == index_with_handler
      and index_with_handler
    or metatable
  names[metatable] = name
  return setmetatable(metatable, parent)
end

local function constructor_table(metatable, construct)
  return setmetatable({}, {
    __index = metatable,
    __newindex = metatable,
    __metatable = metatable,
    __call = function(_, ...)
      return construct(...)
    end,
  })
end

function class.newmetatable(name, parent_name, construct, destructor, factory, module)
  if type(name) ~= 'string' then
    raise('bad argument #1 (a class name is a string, got %s)', type(name))
  elseif parent_name ~= nil and not metatables[parent_name] then
    raise('bad argument #2 (invalid parent class name %s)', tostring(parent_name))
  elseif registry[name] ~= nil and not names[registry[name]] then
    raise("bad argument #1 (Lua keeps the name '%s' for itself)", name)
  end
  module = module or module_of(name)
  local metatable = registry[name] and metatables[name]
    or class.unlisted(name, metatables[parent_name])
  metatables[name], registry[name], registry[metatable] = metatable, metatable, name
  for _, part in ipairs({
    { '__factory', factory },
    { '__gc', guarded(destructor) },
    { 'new', construct },
  }) do
    if part[2] and rawget(metatable, part[1]) then
      local what = ({ __factory = 'factory', __gc = 'destructor', new = 'constructor' })[part[1]]
      raise('%s has been already assigned a %s', name, what)
    end
    rawset(metatable, part[1], part[2] or rawget(metatable, part[1]))
  end
  if construct then
    rawset(metatable, '__constructor', constructor_table(metatable, construct))
    module[name:match('[^.]*$')] = metatable.__constructor
  end
  return metatable
end

-- Returns the new class and its parent. Either of the last two arguments may be left out.
function class.define(name, parent_name, module)
  if type(parent_name) == 'table' and module == nil then
    parent_name, module = nil, parent_name
  end
  local metatable
  local function factory()
    return class.instance({}, metatable)
  end
  local function construct(...)
    local object = factory()
    if object.__init then
      object:__init(...)
    end
    return object
  end
  metatable = class.newmetatable(name, parent_name, construct, nil, factory, module)
  return metatable, metatables[parent_name]
end

-- Plain text must be the whole name, and a pattern may match any part of it.
local function name_matches(name, pattern)
  local found = name:match(pattern)
  return name == pattern or found ~= nil and found ~= pattern
end

-- `wanted` is a class, its constructor table, its name or a pattern for that.
function class.isTypeOf(object, wanted)
  local pattern = type(wanted) == 'string'
  if not pattern then
    if type(wanted) ~= 'table' then
      raise('isTypeOf: expected a class or its name, got %s', type(wanted))
    end
    wanted = names[wanted] and wanted or getmetatable(wanted)
  end
  local metatable = type(object) == 'userdata' and metatable_of(object) or getmetatable(object)
  while names[metatable] do
    if rawequal(metatable, wanted) or pattern and name_matches(names[metatable], wanted) then
      return true
    end
    metatable = metatable_of(metatable)
  end
  return false
end

function class.metatype(metatable)
  return names[metatable]
end

return class
