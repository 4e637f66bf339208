-- What `luatorch inspect` shows: a tree of plain tables, whose fields docs/conversion.md lists.
local children = require('nn.children')
local class = require('luatorch.class')
local placeholders = require('torch.t7.placeholders')
local walk = require('luatorch.tools.walk')
local wiring = require('luatorch.tools.wiring')

local LONGEST_STRING = 200
local FIRST = { 'weight', 'bias', 'running_mean', 'running_var' }
local PASSING = { output = true, gradInput = true, gradWeight = true, gradBias = true }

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
    if shown < state.limit or children.is_layer(rawget(fields, key)) then
      add_child(state, node, key, rawget(fields, key), place)
      shown = shown + 1
    end
  end
  node.omitted = shown < #keys and #keys - shown or nil
end

local function identity_of(tensor)
  local start, count = tensor:storageOffset(), tensor:nElement()
  return ('%.0f %.0f %.0f'):format(torch.pointer(tensor:storage()), start, count)
end

-- The tensors with elements that parameters() lists. A damaged layer has its weight and bias.
local function parameters_of(layer)
  local ok, listed = pcall(layer.parameters, layer)
  local tensors = {}
  for _, tensor in
    pairs(
      not ok and { rawget(layer, 'weight'), rawget(layer, 'bias') }
        or type(listed) == 'table' and listed
        or {}
    )
  do
    tensors[#tensors + 1] = torch.isTensor(tensor) and tensor:dim() > 0 and tensor or nil
  end
  return tensors, ok
end

local function holds_tensors(value, level)
  if type(value) ~= 'table' or level > 3 then
    return torch.isTensor(value) and value:dim() > 0 or torch.isStorage(value)
  end
  for _, item in next, value do
    if holds_tensors(item, level + 1) then
      return true
    end
  end
  return false
end

-- The fields to show: the layer's state, and all that an undefined class keeps.
local function shown_fields(layer, parameters, inner)
  local fields, wanted, missing = {}, {}, placeholders.is_placeholder(layer)
  for _, tensor in ipairs(parameters) do
    wanted[tensor] = true
  end
  local taken = { modules = true }
  for _, key in ipairs(inner) do
    taken[key] = true
  end
  for _, name in ipairs(FIRST) do
    taken[name] = torch.isTensor(rawget(layer, name))
    fields[#fields + 1] = taken[name] and name or nil
  end
  for _, key in ipairs(walk.keys(layer)) do
    local value = rawget(layer, key)
    local matters = wanted[value] or missing and not PASSING[key] and holds_tensors(value, 1)
    fields[#fields + 1] = matters and not taken[key] and key or nil
  end
  return fields
end

local function describe_layer(state, node, layer, place)
  place.counted = place.counted or {}
  local parameters, is_listed = parameters_of(layer)
  local layers, keys = children.of(layer)
  local name, fresh = rawget(layer, 'name'), {}
  node.name = type(name) == 'string' and name:sub(1, LONGEST_STRING) or nil
  node.parameters, node.output = 0, state.outputs[layer]
  for _, tensor in ipairs(parameters) do
    local identity = identity_of(tensor)
    local is_new = not (place.counted[identity] or fresh[identity])
    node.parameters, fresh[identity] = node.parameters + (is_new and tensor:nElement() or 0), true
  end
  for _, key in ipairs(shown_fields(layer, parameters, keys)) do
    add_child(state, node, key, rawget(layer, key), place)
  end
  local wired, edges = pcall(wiring.of, layer)
  for i, key in ipairs(keys) do
    local child = add_child(state, node, key, layers[i], place)
    if wired and edges and edges[key] then
      child.inputs, child.name = edges[key].inputs, edges[key].name or child.name
    end
    -- Without its class, nothing lists the parameters of the layers that it holds.
    if not is_listed or node.missing and type(key) == 'string' then
      node.parameters = node.parameters + (child.parameters or 0)
    end
  end
  node.returns = wired and edges and edges.returns or nil
  for identity in pairs(fresh) do
    place.counted[identity] = true
  end
  if #keys == 0 and not rawget(layer, 'modules') and not node.missing then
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
  elseif type(value) == 'table' and place.level > children.MOST_LEVELS then
    node.too_deep = true
  elseif type(value) == 'table' then
    state.paths[value], node.missing = place.path, placeholders.is_placeholder(value) or nil
    local fill = children.is_layer(value) and describe_layer or describe_table
    fill(state, node, value, place)
  end
  return node
end

-- A table shows `limit` of its entries, and a container all of its layers. `outputs` may give the
-- sizes of each layer's output.
return function(root, limit, outputs)
  local state = { limit = limit, paths = {}, outputs = outputs or {} }
  return describe(state, root, { path = '', level = 1 })
end
