-- Ways through a loaded file for the `luatorch` command. Any field may hold any value.
local children = require('nn.children')
local class = require('luatorch.class')
local raise = require('luatorch.errors').raise

local walk = {}

local RANKS = { number = 1, string = 2 }

local function in_order(a, b)
  if type(a) ~= type(b) then
    return (RANKS[type(a)] or 3) < (RANKS[type(b)] or 3)
  end
  return RANKS[type(a)] ~= nil and a < b
end

-- Numbers, then strings, then the rest.
function walk.keys(fields)
  local keys = {}
  for key in next, fields do
    keys[#keys + 1] = key
  end
  table.sort(keys, in_order)
  return keys
end

function walk.name(key)
  local is_plain = RANKS[type(key)] or type(key) == 'boolean'
  return is_plain and tostring(key) or ('<%s>'):format(class.type(key))
end

function walk.join(path, name)
  return path == '' and name or path .. '.' .. name
end

-- Calls visit(value, path) for `root` and what it holds, in the order of the keys and once for each
-- table. It does not enter a table for which `visit` returns true.
function walk.paths(root, visit)
  local seen = {}
  local function descend(value, path, level)
    if type(value) ~= 'table' then
      visit(value, path)
    elseif not seen[value] then
      seen[value] = true
      if level > children.MOST_LEVELS then
        raise('its tables are nested more than %d levels deep', children.MOST_LEVELS)
      end
      for _, key in ipairs(visit(value, path) and {} or walk.keys(value)) do
        descend(rawget(value, key), walk.join(path, walk.name(key)), level + 1)
      end
    end
  end
  descend(root, '', 1)
end

local MOST_NAMES = 20

local function listing(names)
  local shown = table.concat(names, ', ', 1, math.min(#names, MOST_NAMES))
  return #names > MOST_NAMES and ('%s and %d more'):format(shown, #names - MOST_NAMES) or shown
end

-- The field that a path starts with, and the rest of the path. A key may itself contain dots.
local function first_step(fields, path)
  for stop in (path .. '.'):gmatch('()%.') do
    local name = path:sub(1, stop - 1)
    for _, key in ipairs({ name, tonumber(name) }) do
      local found = children.is_layer(fields) and children.at(fields, key) or rawget(fields, key)
      if found ~= nil then
        return found, path:sub(stop + 1)
      end
    end
  end
end

-- The value at a path such as 'protos.rnn'. In a container, a number names one of its layers.
function walk.select(value, path)
  local rest = path
  while rest ~= '' do
    if type(value) ~= 'table' then
      raise("there is no key '%s' in a %s", rest, class.type(value))
    end
    local found, remaining = first_step(value, rest)
    if found == nil then
      local names = walk.keys(value)
      for i, key in ipairs(names) do
        names[i] = walk.name(key)
      end
      raise("there is no key '%s' among these: %s", rest, listing(names))
    end
    value, rest = found, remaining
  end
  return value
end

-- Raises an error that says where the models are, unless `value` is one.
function walk.require_model(value)
  if children.is_layer(value) then
    return
  end
  local paths = {}
  walk.paths(value, function(item, path)
    paths[#paths + 1] = children.is_layer(item) and path or nil
    return children.is_layer(item)
  end)
  local advice = paths[1] and '. Choose one with --key: ' .. listing(paths) or ''
  raise('it holds a %s, not a model%s', class.type(value), advice)
end

return walk
