-- Penlight's classes. `class([base])` returns one, and `class.Name([base])` also makes it a global.
--
-- Calling a class makes an object, and runs `_init`, inside which `self:super(...)` runs the base's.
-- A class starts as a copy of its base.
local function is_a(object, wanted)
  local class = getmetatable(object)
  if wanted == nil then
    return class
  end
  while type(class) == 'table' and not rawequal(class, wanted) do
    class = rawget(class, '_base')
  end
  return rawequal(class, wanted)
end

local function describe(object)
  return ('%s: %p'):format(rawget(getmetatable(object), '_name') or 'table', object)
end

local function nearest_with_init(class)
  while class and not rawget(class, '_init') do
    class = rawget(class, '_base')
  end
  return class
end

local function initialise(class, object, ...)
  local parent, outer_super = nearest_with_init(rawget(class, '_base')), rawget(object, 'super')
  rawset(object, 'super', parent and function(self, ...)
    initialise(parent, self, ...)
  end)
  local replacement = class._init(object, ...)
  rawset(object, 'super', outer_super)
  return replacement
end

local function construct(class, ...)
  local object = setmetatable(rawget(class, '_create') and class._create(...) or {}, class)
  local initialised = nearest_with_init(class)
  local replacement = initialised and initialise(initialised, object, ...)
  object = replacement and setmetatable(replacement, class) or object
  local base = rawget(class, '_base')
  if base and rawget(base, '_post_init') then
    base._post_init(object)
  end
  return object
end

-- `handler(object, key)` answers for keys that an object lacks.
local function catch(class, handler)
  class.__index = function(object, key)
    local member = rawget(getmetatable(object), key)
    if member == nil then
      return handler(object, key)
    end
    return member
  end
end

local function define(base, argument, class)
  if base ~= nil and type(base) ~= 'table' then
    error('must derive from a table type', 3)
  elseif base and not getmetatable(base) then
    base, class = base._base, base -- a plain table holds the new class's members
  end
  class = class or {}
  for key, member in pairs(base or {}) do
    if class[key] == nil and key ~= '_init' and (key ~= '__index' or member ~= base) then
      class[key] = member
    end
  end
  class._base, class._class, class.is_a = base, class, is_a
  class.__index, class.__tostring = class.__index or class, class.__tostring or describe
  function class.class_of(self, object)
    return is_a(object, self)
  end
  function class.cast(self, object)
    return setmetatable(object, self)
  end
  function class.catch(first, second)
    catch(class, second or first)
  end
  setmetatable(class, { __call = construct })
  if base and rawget(base, '_class_init') then
    base._class_init(class, argument)
  end
  return class
end

-- In a class derived from this, the field `x` is get_x() and set_x(value), or else the field `_x`.
local properties = define()

function properties._class_init(class)
  catch(class, function(object, key)
    local getter = rawget(getmetatable(object), 'get_' .. tostring(key))
    if getter then
      return getter(object)
    end
    return rawget(object, '_' .. tostring(key))
  end)
  function class.__newindex(object, key, value)
    local setter = rawget(class, 'set_' .. tostring(key))
    if setter then
      setter(object, value)
    else
      rawset(object, key, value)
    end
  end
end

return setmetatable({ properties = properties }, {
  __call = function(_, ...)
    return (define(...))
  end,
  __index = function(_, name)
    return function(...)
      local class = define(...)
      class._name = name
      rawset(_G, name, class)
      return class
    end
  end,
})
