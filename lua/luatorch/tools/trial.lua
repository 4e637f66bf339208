-- Runs a copy of a model, and tells a listener which layer is at work. Kernels are seen at their
-- door; this reports what passes no kernel. luatorch/_convert/tracing is the other half.
local children = require('nn.children')
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local placeholders = require('torch.t7.placeholders')
local rights = require('torch.t7.stored.rights')
local state = require('nn.state')
local wiring = require('luatorch.tools.wiring')

local trial = {}

local GRADIENTS = { gradWeight = true, gradBias = true }

-- A copy of every table and tensor that `root` reaches, the number of each copied table, and the
-- copy of each original. Only gradients keep their memory.
function trial.copy(root)
  local copies, numbers, tables = {}, {}, {}
  local function storage_of(storage)
    local address = torch.pointer(storage)
    copies[address] = copies[address] or storage.new(storage:size()):copy(storage)
    return copies[address]
  end
  local function copy_of(value, shared)
    if copies[value] and type(value) ~= 'number' then
      return copies[value]
    elseif torch.isTensor(value) and type(value) == 'userdata' then
      copies[value] = value.new():set(value)
      if not shared and value:dim() > 0 then
        local storage = storage_of(value:storage())
        copies[value]:set(storage, value:storageOffset(), value:size(), value:stride())
      end
    elseif torch.isStorage(value) and type(value) == 'userdata' then
      return storage_of(value)
    elseif type(value) == 'table' and value ~= _G then
      tables[#tables + 1], copies[value] = value, {}
      numbers[copies[value]] = #tables
    else
      return value
    end
    return copies[value]
  end
  local result = copy_of(root)
  for _, original in ipairs(tables) do
    for key, value in next, original do
      rawset(copies[original], copy_of(key), copy_of(value, GRADIENTS[key]))
    end
    debug.setmetatable(copies[original], debug.getmetatable(original))
  end
  return result, numbers, copies
end

-- Whether a function is part of luatorch.
local OURS = debug.getinfo(1, 'S').source:match('^(.*)luatorch.tools.trial')
local function is_ours(method)
  return type(method) == 'function' and debug.getinfo(method, 'S').source:sub(1, #OURS) == OURS
end

-- The name of the class that supplies a method of `layer`, if that is one of luatorch's.
local function stock_supplier(layer, method)
  local holder = layer
  while holder and rawget(holder, method) == nil do
    holder = debug.getmetatable(holder)
  end
  local is_stock = holder and holder ~= layer and not placeholders.is_placeholder(layer)
  return is_stock and is_ours(rawget(holder, method)) and rawget(holder, '__typename') or nil
end

local function pass_on(_, input)
  return input
end

-- A copy of `model` in evaluation mode with tensors of the type `name`; the copy of each table; and
-- the places and classes of the undefined layers, which pass their input on.
function trial.prepare(model, name)
  local base, _, copies = trial.copy(model)
  local undefined = {}
  children.walk(base, function(layer, keys)
    if placeholders.is_placeholder(layer) then
      undefined[#undefined + 1] = { table.concat(keys, '.'), class.type(layer) }
      layer.updateOutput, layer.forward = pass_on, pass_on
    elseif stock_supplier(layer, 'updateOutput') and not rawget(layer, 'modules') then
      pcall(layer.clearState, layer) -- old results would be copied for every trial
    end
  end)
  base:type(name)
  base:evaluate()
  return base, copies, undefined
end

-- For the tensors that a converted model keeps by name: its name, a view, and whether it is learnt.
function trial.state(model)
  local list = {}
  for _, part in ipairs(state.parts(model)) do
    if part.entry.layer and part.view:dim() > 0 then
      local view = part.view:isSize(part.sizes) and part.view or part.entry.tensor
      list[#list + 1] = { part.key:match('[^.]*$'), view, part.entry.learnt or false }
    end
  end
  return list
end

local places = setmetatable({}, { __mode = 'k' })

-- The key and the nngraph name of each layer inside `parent`.
local function places_in(parent)
  if not places[parent] then
    local layers, keys = children.of(parent)
    local edges = wiring.of(parent) or {}
    places[parent] = {}
    for i = #layers, 1, -1 do
      places[parent][layers[i]] = { key = keys[i], name = (edges[keys[i]] or {}).name }
    end
  end
  return places[parent]
end

-- A layer's class, the stock class whose forward pass it has, its key, its name, and whether its
-- backward pass is a stock one.
function trial.describe(layer, parent)
  local place = parent and places_in(parent)[layer] or {}
  local name = place.name or rawget(layer, 'name')
  local forward = stock_supplier(layer, 'forward') and stock_supplier(layer, 'updateOutput')
  local backward = stock_supplier(layer, 'updateGradInput') and stock_supplier(layer, 'backward')
  return class.type(layer),
    forward,
    place.key,
    type(name) == 'string' and name or nil,
    backward ~= nil
end

-- Calls `action` while each holder[key] of `patches` is replaced by change(the original).
local function patched(patches, action)
  local done = 0
  local ok, result = pcall(function()
    for i, patch in ipairs(patches) do
      patch.original = rawget(patch.holder, patch.key)
      local replacement = patch.change(patch.original)
      rights.replaced[replacement], done = patch.original, i
      rawset(patch.holder, patch.key, replacement)
    end
    return action()
  end)
  for i = done, 1, -1 do
    rawset(patches[i].holder, patches[i].key, patches[i].original)
  end
  if not ok then
    error(result, 0)
  end
  return result
end

local function holds(container, layer)
  for _, inner in ipairs(rawget(container, 'modules') or {}) do
    if rawequal(inner, layer) then
      return true
    end
  end
  return false
end

local function add_layer_patches(patches, model, numbers, listener)
  local current, count = model, 0
  local function announcing(method)
    return function(layer, input, ...)
      if not numbers[layer] and holds(current, layer) then
        count = count - 1
        numbers[layer], places[current] = count, nil
      end
      if not numbers[layer] or rawequal(layer, current) then
        return method(layer, input, ...)
      end
      local outer = current
      current = layer
      listener.enter(numbers[layer], layer, input)
      local output = method(layer, input, ...)
      listener.leave(output == nil and layer.output or output)
      current = outer
      return output
    end
  end
  local function add(holder)
    if type(rawget(holder, 'updateOutput')) == 'function' then
      patches[#patches + 1] = { holder = holder, key = 'updateOutput', change = announcing }
    end
  end
  for _, metatable in pairs(class.metatables) do
    add(metatable)
  end
  for object in pairs(numbers) do
    add(object)
  end
end

-- The index of one element as that of a slice, which a kernel writes; any other as it is.
local function as_slice(x, key)
  local indices = torch.isStorage(key) and key:totable() or type(key) == 'table' and key or { key }
  local ranges = {}
  for d = 1, x:dim() do
    if type(indices[d]) ~= 'number' then
      return key
    end
    ranges[d] = { indices[d] }
  end
  return ranges
end

local function add_element_patches(patches, listener)
  local function reading(get)
    return function(object, key)
      local value, handled = get(object, key)
      if handled and type(value) == 'number' then
        listener.touch(object)
      end
      return value, handled
    end
  end
  local function writing(put)
    return function(object, key, value)
      if torch.isTensor(object) then
        return put(object, as_slice(object, key), value)
      end
      listener.touch(object)
      return put(object, key, value)
    end
  end
  for metatable, kind in pairs(handles.kinds) do
    -- Layers keep sizes in these, and use them all the time.
    if kind.element and kind.name ~= 'torch.LongStorage' then
      patches[#patches + 1] = { holder = metatable, key = '__index__', change = reading }
      patches[#patches + 1] = { holder = metatable, key = '__newindex__', change = writing }
    end
  end
end

-- Runs `model`, whose `numbers` come from trial.copy, with `name` as the default tensor type. The
-- listener, if any, gets enter(number, layer, input) and leave(output) for the layers inside, and
-- touch(object) when Lua reads an element or writes one of a storage. It may bring `patches`.
function trial.run(model, input, name, numbers, listener)
  local patches, default = listener and listener.patches or {}, torch.getdefaulttensortype()
  if listener then
    add_layer_patches(patches, model, numbers, listener)
  end
  if listener and listener.touch then
    add_element_patches(patches, listener)
  end
  torch.setdefaulttensortype(name)
  local ok, result = pcall(patched, patches, function()
    local output = model:forward(input)
    return output == nil and model.output or output
  end)
  torch.setdefaulttensortype(default)
  if not ok then
    error(result, 0)
  end
  return result
end

local function sizes_of(value, level)
  if torch.isTensor(value) then
    return value:dim() > 0 and table.concat(value:size():totable(), 'x') or '0'
  elseif type(value) ~= 'table' or level > 3 then
    return class.type(value)
  end
  local parts = {}
  for i, item in ipairs(value) do
    parts[i] = sizes_of(item, level + 1)
  end
  return '{' .. table.concat(parts, ', ') .. '}'
end

-- The sizes of the first output of each layer of `model`, as text.
function trial.output_sizes(model, input)
  local base, first_copies, undefined = trial.prepare(model, 'torch.FloatTensor')
  if undefined[1] then
    error(
      ('it cannot run, since the class %s is undefined: load it with -l'):format(undefined[1][2]),
      0
    )
  end
  local copy, numbers, copies = trial.copy(base)
  local sizes, open = {}, {}
  local listener = {
    enter = function(_, layer)
      open[#open + 1] = layer
    end,
    leave = function(output)
      local layer = table.remove(open)
      sizes[layer] = sizes[layer] or sizes_of(output, 1)
    end,
  }
  sizes[copy] = sizes_of(trial.run(copy, input, 'torch.FloatTensor', numbers, listener), 1)
  local by_original = {}
  for original, first in pairs(first_copies) do
    by_original[original] = sizes[copies[first] or false]
  end
  return by_original
end

return trial
