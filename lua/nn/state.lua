-- A network's tensors under PyTorch's keys: '0.weight' is the weight of its first module.
local children = require('nn.children')
local placeholders = require('torch.t7.placeholders')
local shapes = require('nn.pytorch_shapes')
local describe = require('nn.failure').describe
local raise = require('luatorch.errors').raise

local state = {}

local FIRST = { weight = 1, bias = 2 }
local PASSING = { output = true, gradInput = true, gradWeight = true, gradBias = true }
local COUNTER = 'num_batches_tracked'

local function field_names(module)
  local names = {}
  for name in pairs(module) do
    names[#names + 1] = type(name) == 'string' and name or nil
  end
  table.sort(names, function(a, b)
    local x, y = FIRST[a] or 3, FIRST[b] or 3
    return x < y or x == y and a < b
  end)
  return names
end

-- Pairs of a name and a module. A container's are numbered; another module may keep some in fields.
local function named_children(module)
  if torch.isTypeOf(module, 'nn.WeightNorm') then
    return {} -- Its own v, g and bias determine the layer inside.
  end
  local named = {}
  local layers, keys = children.of(module)
  for i, key in ipairs(keys) do
    named[i] = { module._childKey or type(key) == 'number' and key - 1 or key, layers[i] }
  end
  -- The clones in a MapTable come and go with its input.
  local only_first = module._childKey or torch.isTypeOf(module, 'nn.MapTable') and module.shared
  return only_first and { named[1] } or named
end

local function set_of(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

local function place_of(tensor)
  return tensor:dim() > 0
    and ('%.0f %d %d'):format(
      torch.pointer(tensor:storage()),
      tensor:storageOffset(),
      tensor:nElement()
    )
end

local collect

-- Nothing says which tensors of an undefined class matter, so all do but those of the last pass.
local function collect_everything(entries, fields, prefix, walk, level)
  if level > children.MOST_LEVELS then
    raise('its tables are nested more than %d levels deep', children.MOST_LEVELS)
  end
  walk.entered[fields] = true
  for key, value in pairs(fields) do
    local name = prefix .. (type(key) == 'number' and key - 1 or tostring(key))
    value = torch.isStorage(value) and shapes.vector(value) or value
    if torch.isTensor(value) then
      local is_new = not PASSING[key] and place_of(value) and not walk.listed[place_of(value)]
      entries[#entries + 1] = is_new and { key = name, tensor = value } or nil
    elseif type(value) == 'table' and not (PASSING[key] or walk.entered[value]) then
      if children.is_layer(value) then
        collect(entries, value, name .. '.', walk)
      else
        collect_everything(entries, value, name .. '.', walk, level + 1)
      end
    end
  end
end

function collect(entries, module, prefix, walk)
  local parameters, named = module:parameters() or {}, {}
  local own = set_of(parameters)
  local function add(name, tensor)
    local learnt = own[tensor] and walk.learnt[place_of(tensor)]
    entries[#entries + 1] =
      { key = prefix .. name, tensor = tensor, learnt = learnt, layer = module, name = name }
    named[tensor], walk.listed[place_of(tensor)] = true, true
  end
  for _, name in ipairs(field_names(module)) do
    local tensor = module[name]
    -- A layer that is frozen by hiding its parameters still has a state.
    local frozen = #parameters == 0 and FIRST[name] and torch.isTensor(tensor)
    if (own[tensor] or frozen) and not named[tensor] then
      add(name, tensor)
    end
  end
  if torch.isTensor(module.running_mean) and torch.isTensor(module.running_var) then
    add('running_mean', module.running_mean)
    add('running_var', module.running_var)
    local count = torch.LongTensor({ module._batchesTracked or 0 })
    entries[#entries + 1] = { key = prefix .. COUNTER, tensor = count, counted = module }
  end
  local inner = named_children(module)
  walk.open[module], walk.entered[module] = true, true
  for _, child in ipairs(inner) do
    if not walk.open[child[2]] then
      collect(entries, child[2], prefix .. child[1] .. '.', walk)
    end
  end
  walk.open[module] = nil
  for i, tensor in ipairs(parameters) do
    if not (named[tensor] or #inner > 0 and walk.listed[place_of(tensor)]) then
      add('parameters.' .. i - 1, tensor)
    end
  end
  if placeholders.is_placeholder(module) then
    local known = #entries
    collect_everything(entries, module, prefix, walk, 1)
    for i = known + 1, #entries do
      entries[i].guessed = true
    end
  end
  return entries
end

-- A list with the `key` and the `tensor` of each. It is `learnt` if module:parameters() lists it,
-- and `guessed` if it may be mere work space of an undefined class.
local function entries_of(module)
  local walk = { learnt = {}, listed = {}, open = {}, entered = {} }
  for _, tensor in ipairs(module:parameters() or {}) do
    walk.learnt[place_of(tensor)] = true
  end
  return collect({}, module, '', walk)
end

-- The state as PyTorch's layers have it: a list like that of lua/nn/pytorch_shapes.lua, in which
-- each part also has its `entry`.
function state.parts(module)
  local all = {}
  for _, entry in ipairs(entries_of(module)) do
    for _, part in ipairs(shapes.parts(entry)) do
      all[#all + 1], part.entry = part, entry
    end
  end
  return all
end

-- A table of the learnable tensors by key, and the keys in order. A shared tensor comes once.
function state.namedParameters(module)
  local tensors, keys, seen = {}, {}, {}
  for _, entry in ipairs(entries_of(module)) do
    local tensor = entry.tensor
    local place = entry.learnt and place_of(tensor)
    if place and not seen[place] then
      seen[place], tensors[entry.key], keys[#keys + 1] = true, tensor, entry.key
    end
  end
  return tensors, keys
end

-- A table of the parameters and running statistics by key, not copied, and the keys in order.
function state.stateDict(module)
  local tensors, keys = {}, {}
  for _, entry in ipairs(entries_of(module)) do
    if not entry.guessed then
      tensors[entry.key], keys[#keys + 1] = entry.tensor, entry.key
    end
  end
  return tensors, keys
end

local function fits(part, value, counted)
  if counted then
    return type(value) == 'number' or torch.isTensor(value) and value:nElement() == 1
  end
  return torch.isTensor(value) and value:isSize(part.sizes)
end

-- The parts of `entry` in the form that `tensors` has: the layer's own, or PyTorch's.
local function parts_given(entry, tensors)
  local whole, parts = shapes.whole(entry), shapes.parts(entry)
  local is_whole = fits(whole, tensors[entry.key]) or tensors[parts[1].key] == nil
  return is_whole and { whole } or parts
end

-- What to copy, the missing and the unexpected keys, and a complaint about each wrong size.
local function compare(entries, tensors)
  local found, missing, unexpected, problems, known = {}, {}, {}, {}, {}
  for _, entry in ipairs(entries) do
    for _, part in ipairs(parts_given(entry, tensors)) do
      local value = tensors[part.key]
      known[part.key], part.counted = true, entry.counted
      if value == nil then
        missing[#missing + 1] = not (entry.counted or entry.guessed) and part.key or nil
      elseif fits(part, value, entry.counted) then
        found[#found + 1] = part
      else
        local sizes = { part.key, describe(entry.tensor), describe(value) }
        problems[#problems + 1] = ('size mismatch for %s: expected %s, got %s'):format(
          unpack(sizes)
        )
      end
    end
  end
  for key in pairs(tensors) do
    unexpected[#unexpected + 1] = not known[key] and tostring(key) or nil
  end
  table.sort(unexpected)
  return found, missing, unexpected, problems
end

-- Copies a table of tensors by key into the module, and returns the lists of missing and unexpected
-- keys. Either is an error unless `strict` is false. After an error nothing has changed.
function state.loadStateDict(module, tensors, strict)
  if type(tensors) ~= 'table' then
    raise('loadStateDict: expected a table of tensors, got %s', describe(tensors))
  end
  local found, missing, unexpected, problems = compare(entries_of(module), tensors)
  if strict ~= false and #missing > 0 then
    problems[#problems + 1] = 'missing keys: ' .. table.concat(missing, ', ')
  end
  if strict ~= false and #unexpected > 0 then
    problems[#problems + 1] = 'unexpected keys: ' .. table.concat(unexpected, ', ')
  end
  if #problems > 0 then
    raise('loadStateDict: %s', table.concat(problems, '; '))
  end
  for _, part in ipairs(found) do
    local value = tensors[part.key]
    if part.counted then
      part.counted._batchesTracked = tonumber(value) or part.view:copy(value)[1]
    else
      part.view:copy(value)
    end
  end
  return missing, unexpected
end

return state
