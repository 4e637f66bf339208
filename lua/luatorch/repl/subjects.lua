-- Finds out what a value is and where it was defined, for luatorch/_help. It runs no user code.
local class = require('luatorch.class')
local fields = require('luatorch.bridge.fields')
local registry = require('luatorch.bridge.registry')

local subjects = {}

local PACKAGES = { 'torch', 'nn', 'optim', 'image', 'gnuplot', 'nngraph' }

local function name_in(container, value)
  local best
  for key, member in next, type(container) == 'table' and container or {} do
    if rawequal(member, value) and type(key) == 'string' and not (best and best < key) then
      best = key
    end
  end
  return best
end

local function name_of(value)
  for _, name in ipairs(PACKAGES) do
    local key = name_in(package.loaded[name], value)
    if key then
      return name .. '.' .. key
    end
  end
  for name, metatable in next, class.metatables do
    local key = name_in(metatable, value)
    if key then
      return name .. ':' .. key
    end
  end
  for name, global in next, _G do
    local key = global ~= _G and name_in(global, value)
    if key and rawequal(package.loaded[name], global) then
      return name .. '.' .. key
    end
  end
  return name_in(_G, value)
end

-- Where a Lua function was defined, and its parameters.
local function locate(facts, func)
  local info = type(func) == 'function' and debug.getinfo(func, 'Su')
  if info and info.what == 'Lua' then
    local parameters = {}
    for i = 1, info.nparams do
      parameters[i] = debug.getlocal(func, i)
    end
    parameters[#parameters + 1] = info.isvararg and '...' or nil
    facts.parameters, facts.line = parameters, info.linedefined
    facts.file = info.source:match('^@(.*)')
  end
  return facts
end

local function class_of(value)
  for _, candidate in ipairs({ value, debug.getmetatable(value) or false, getmetatable(value) }) do
    if class.metatype(candidate) then
      return candidate
    end
  end
end

-- A table with `kind` ('function', 'class', 'package' or Lua's type), `name` and what else is known.
function subjects.describe(value, name)
  local metatable = value ~= nil and class_of(value)
  if metatable then
    local facts = { kind = 'class', name = class.metatype(metatable) }
    facts.parent = class.metatype(debug.getmetatable(metatable))
    facts.python = registry.implementations[metatable]
    facts.members = fields.names(metatable, true)
    return locate(facts, metatable.__init)
  elseif type(value) == 'table' then
    return { kind = 'package', name = name or name_of(value), members = fields.names(value) }
  elseif type(value) ~= 'function' then
    return { kind = type(value), name = name }
  end
  local facts = { kind = 'function', declared = registry.name_of(value) }
  local is_in_package = name
    and name:find('^[%w_]+%.[%w_]+$')
    and package.loaded[name:match('^[^.]*')]
  facts.name = is_in_package and name or name_of(value) or name
  facts.python = registry.implementations[value]
  if require('luatorch.bridge.transfer').is_python_object(value) then
    facts.python = value
  end
  return locate(facts, value)
end

-- The same for a name such as 'nn.Linear', 'x:add' or just 'add'. Nil if nothing has that name.
function subjects.find(name, root)
  local keys = {}
  for key in name:gmatch('[^.:%s()]+') do
    keys[#keys + 1] = key
  end
  local found = fields.follow(root, keys)
  if found ~= nil then
    return subjects.describe(found, table.concat(keys, '.'))
  end
  for _, package_name in ipairs(PACKAGES) do
    local is_named = keys[1] == package_name
    if is_named or package.loaded[package_name] then
      found = fields.follow(require(package_name), { unpack(keys, is_named and 2 or 1) })
      if found ~= nil then
        return subjects.describe(
          found,
          (is_named and '' or package_name .. '.') .. table.concat(keys, '.')
        )
      end
    end
  end
  found = fields.follow(torch.Tensor, { unpack(keys, keys[1] == 'Tensor' and 2 or 1) })
  return found and subjects.describe(found)
end

-- The space-separated full names of what the packages and tensors offer. It loads every package.
function subjects.catalogue()
  local names = {}
  local function add(prefix, members)
    for _, member in ipairs(members) do
      names[#names + 1] = member:find('^[^_]') and prefix .. member or nil
    end
  end
  for _, name in ipairs(PACKAGES) do
    add(name .. '.', fields.names(require(name)))
  end
  add('Tensor:', fields.names(torch.Tensor, true))
  add('nn.Module:', fields.names(nn.Module, true))
  return table.concat(names, ' ')
end

return subjects
