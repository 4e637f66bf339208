-- Stand-ins for objects of classes that are not defined. One keeps the name, version and fields.
local class = require('luatorch.class')
local raise = require('luatorch.errors').raise

local metatable_of = debug.getmetatable

local placeholders = {}

local RUNNING = {
  '__call__',
  'forward',
  'backward',
  'updateOutput',
  'updateGradInput',
  'accGradParameters',
  'accUpdateGradParameters',
}

-- The field for what a class's own `write` stored in place of a table of fields.
local CONTENTS = '__contents'

local metatables = setmetatable({}, { __mode = 'v' })
local is_ours = setmetatable({}, { __mode = 'k' })

local function metatable_for(name, version, parent)
  local key = ('%s %s %s'):format(version, parent and parent.__typename or '', name)
  local metatable = metatables[key]
  if not metatable then
    metatable = class.unlisted(name, parent)
    local function refuse()
      raise('the class %s is missing: define or require it before loading the file', name)
    end
    for _, method in ipairs(RUNNING) do
      rawset(metatable, method, refuse)
    end
    rawset(metatable, '__factory', refuse)
    rawset(metatable, '__version', version)
    rawset(metatable, '__tostring__', function()
      return name .. ' (missing class)'
    end)
    metatables[key], is_ours[metatable] = metatable, true
  end
  return metatable
end

function placeholders.new(name, version)
  return setmetatable({}, metatable_for(name, version))
end

function placeholders.is_placeholder(value)
  return is_ours[metatable_of(value)] == true
end

-- A missing layer is still a module, so the network around it can be printed, cast and searched.
local function parent_for(object)
  local name, output = class.typename(object), rawget(object, 'output')
  local is_layer = torch.isTensor(output) or type(output) == 'table'
  if is_layer or output == nil and name:find('^nn%.') then
    local holds_layers = type(rawget(object, 'modules')) == 'table'
    return class.metatables[holds_layers and 'nn.Container' or 'nn.Module']
  end
end

-- Makes a table with an object's fields the placeholder for it.
function placeholders.become(object, name, version)
  setmetatable(object, metatable_for(name, version))
  return setmetatable(object, metatable_for(name, version, parent_for(object)))
end

-- `shared` says that the contents are in use elsewhere too, so they are not just a table of fields.
function placeholders.fill(object, contents, shared)
  if shared or type(contents) ~= 'table' or metatable_of(contents) then
    rawset(object, CONTENTS, { contents })
    return
  end
  for key, value in next, contents do
    rawset(object, key, value)
  end
  placeholders.become(object, class.typename(object), torch.version(object))
end

-- The value that `fill` was given, with any changes since.
function placeholders.contents(object)
  local wrapped = rawget(object, CONTENTS)
  if type(wrapped) == 'table' then
    return rawget(wrapped, 1)
  end
  local fields = {}
  for key, value in next, object do
    fields[key] = value
  end
  return fields
end

return placeholders
