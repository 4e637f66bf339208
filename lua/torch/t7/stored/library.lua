-- The functions of our own packages hold native state, and their bytecode belongs to one release. So
-- a file gets a function that calls one by its public name.
local class = require('luatorch.class')
local errors = require('luatorch.errors')

local library = {}

local FOLDER = '@' .. require('luatorch.setup').folder .. '/'
local PACKAGES = {
  'torch',
  'nn',
  'nngraph',
  'graph',
  'optim',
  'image',
  'gnuplot',
  'paths',
  'sys',
  'xlua',
  'audio',
  'display',
  'hdf5',
  'loadcaffe',
  'matio',
  'npy4th',
}

local function key_in(fields, callable)
  for key, value in next, fields do
    if rawequal(value, callable) and type(key) == 'string' then
      return key
    end
  end
end

-- The functions of a class or a plain table. An alias such as torch.Tensor has none: it may stand for
-- another class where the file is loaded.
local function functions_of(name, member)
  local class_name = class.metatype(getmetatable(member))
  if class_name then
    return class_name:match('[^.]*$') == name and getmetatable(member) or {}
  end
  return type(name) == 'string' and type(member) == 'table' and member or {}
end

-- The keys of a function one level down, as in nn.utils or a class. A method may have been lent to other classes,
-- perhaps a user's, so the class whose file defines it comes first.
local function keys_below(package, callable, source)
  local owner, method
  for name, member in next, package do
    local key = key_in(functions_of(name, member), callable)
    if key and (not owner or source:find('/' .. name .. '.lua', 1, true)) then
      owner, method = name, key
    end
  end
  return owner, method
end

local function expression_for(callable, source)
  for _, name in ipairs(PACKAGES) do
    local members = type(package.loaded[name]) == 'table' and package.loaded[name] or {}
    local key = key_in(members, callable)
    if key then
      return ('require(%q)[%q]'):format(name, key)
    end
    local owner, method = keys_below(members, callable, source)
    if owner then
      return ('require(%q)[%q][%q]'):format(name, owner, method)
    end
  end
end

local function forwarder(expression)
  return expression and loadstring(('return %s(...)'):format(expression), '=' .. expression)
end

-- The function whose bytecode stands for `callable`, or nil if there is none.
function library.dumpable(callable)
  local info = debug.getinfo(callable, 'S')
  if info.what == 'C' then
    return nil
  end
  local is_internal = errors.is_internal(info.source)
  if not is_internal and info.source:sub(1, #FOLDER) ~= FOLDER then
    return callable
  end
  local named = forwarder(expression_for(callable, info.source))
  if named or not is_internal then
    return named or callable
  end
  local global = key_in(_G, callable)
  return forwarder(global and ('_G[%q]'):format(global))
end

-- The method of a layer that the function with this chunk name would call, if it is such a one.
function library.method_named(origin)
  local owner, name = origin:match('^=require%("nn"%)%["(%w+)"%]%["([%w_]+)"%]$')
  local members = owner and class.metatables['nn.' .. owner]
  return members and type(members[name]) == 'function' and members[name]
end

return library
