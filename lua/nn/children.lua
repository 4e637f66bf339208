-- The layers inside a layer. Whatever goes through a network by its structure starts here. No method
-- of a layer is called, and any field may hold any value, so a damaged file's layers will do.
local class = require('luatorch.class')
local raise = require('luatorch.errors').raise

local children = {}

children.MOST_LEVELS = 100

function children.is_layer(value)
  return type(value) == 'table' and class.isTypeOf(value, 'nn.Module')
end

local function is_table(value)
  return type(value) == 'table'
end

local function sorted_keys(holder, kind, accepts)
  local keys = {}
  for key, value in next, holder do
    keys[#keys + 1] = type(key) == kind and accepts(value) and key or nil
  end
  table.sort(keys)
  return keys
end

-- The layers directly inside `layer`, and the key of each. A container's keys are the positions in
-- its list `modules`. Any other layer's are the names of the fields that hold layers, sorted.
function children.of(layer)
  local list = rawget(layer, 'modules')
  local holder = is_table(list) and list or layer
  local keys = is_table(list) and sorted_keys(list, 'number', is_table)
    or sorted_keys(layer, 'string', children.is_layer)
  local layers = {}
  for i, key in ipairs(keys) do
    layers[i] = rawget(holder, key)
  end
  return layers, keys
end

-- The layer that children.of lists under `key`, or nil.
function children.at(layer, key)
  local layers, keys = children.of(layer)
  for i = 1, #keys do
    if keys[i] == key then
      return layers[i]
    end
  end
end

-- Calls visit(layer, keys, parent) for `root` and every layer below it, a parent before its children.
-- `keys` leads from the root to the layer, and is reused. If `visit` returns true, the layer is not
-- entered. One that is used twice is visited twice, but never from inside itself.
function children.walk(root, visit)
  local path, open = {}, {}
  local function descend(layer, parent)
    if #path > children.MOST_LEVELS then
      raise('its layers are nested more than %d levels deep', children.MOST_LEVELS)
    elseif open[layer] or visit(layer, path, parent) then
      return
    end
    open[layer] = true
    local layers, keys = children.of(layer)
    for i, inner in ipairs(layers) do
      path[#path + 1] = keys[i]
      descend(inner, layer)
      path[#path] = nil
    end
    open[layer] = nil
  end
  descend(root)
end

return children
