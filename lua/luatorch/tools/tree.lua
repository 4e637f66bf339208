-- What `luatorch inspect` shows: a tree of plain tables, whose fields docs/conversion.md lists.
local class = require('luatorch.class')
local placeholders = require('torch.t7.placeholders')
local walk = require('luatorch.tools.walk')

local LONGEST_STRING = 200
local LEARNT = { 'weight', 'bias' }
local SHOWN = { 'weight', 'bias', 'running_mean', 'running_var' }

local describe

local function add_child(state, node, key, value, place)
  local name = walk.name(key)
  local inner =
    { path = walk.join(place.path, name), level = place.level + 1, counted = place.counted }
  local child = describe(state, value, inner)
  child.key = name
  node.children = node.children or {}
  table.insert(node.children, child)
  return child
end

local function describe_table(state, node, fields, place)
  local keys, shown = walk.keys(fields), 0
  node.length = #keys
  for _, key in ipairs(keys) do
    -- A model is what the reader is looking for, however many other entries come first.
    if shown < state.limit or walk.is_layer(rawget(fields, key)) then
      add_child(state, node, key, rawget(fields, key), place)
      shown = shown + 1
    end
  end
  node.omitted = shown < #keys and #keys - shown or nil
end

-- The table that holds the layers inside `layer`, and their keys in it.
local function inner_layers(layer)
  local holder = type(rawget(layer, 'modules')) == 'table' and layer.modules or layer
  local keys = {}
  for _, key in ipairs(walk.keys(holder)) do
    keys[#keys + 1] = walk.is_layer(rawget(holder, key)) and key or nil
  end
  return holder, keys
end

-- The number of learnt values in the layer's own tensors that were not `counted` before.
local function count_parameters(layer, counted)
  local total = 0
  for _, name in ipairs(LEARNT) do
    local tensor = rawget(layer, name)
    if torch.isTensor(tensor) and tensor:dim() > 0 then
      local start, count = tensor:storageOffset(), tensor:nElement()
      local identity = ('%.0f %.0f %.0f'):format(torch.pointer(tensor:storage()), start, count)
      total, counted[identity] = total + (counted[identity] and 0 or count), true
    end
  end
  return total
end

local function describe_layer(state, node, layer, place)
  place.counted = place.counted or {}
  node.parameters = count_parameters(layer, place.counted)
  for _, name in ipairs(SHOWN) do
    if torch.isTensor(rawget(layer, name)) then
      add_child(state, node, name, layer[name], place)
    end
  end
  local holder, keys = inner_layers(layer)
  for _, key in ipairs(keys) do
    node.parameters = node.parameters
      + (add_child(state, node, key, holder[key], place).parameters or 0)
  end
  if #keys == 0 and holder == layer and not node.missing then
    local ok, text = pcall(tostring, layer)
    node.summary = ok and type(text) == 'string' and text:match('^[^\n]*') or nil
  end
end

function describe(state, value, place)
  local node = { type = class.type(value) }
  if torch.isTensor(value) then
    node.shape = value:dim() > 0 and value:size():totable() or { 0 }
  elseif torch.isStorage(value) then
    node.shape = { value:size() }
  elseif type(value) == 'string' then
    node.value, node.length = value:sub(1, LONGEST_STRING), #value
  elseif type(value) == 'number' or type(value) == 'boolean' then
    node.value = value
  elseif state.paths[value] then
    node.same_as = state.paths[value]
  elseif type(value) == 'table' and place.level > walk.MOST_LEVELS then
    node.too_deep = true
  elseif type(value) == 'table' then
    state.paths[value], node.missing = place.path, placeholders.is_placeholder(value) or nil
    local fill = walk.is_layer(value) and describe_layer or describe_table
    fill(state, node, value, place)
  end
  return node
end

-- A table shows `limit` of its entries, and a container all of its layers.
return function(root, limit)
  return describe({ limit = limit, paths = {} }, root, { path = '', level = 1 })
end
