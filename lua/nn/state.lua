-- A network's tensors under PyTorch's keys: '0.weight' is the weight of its first module.
local describe = require('nn.failure').describe
local raise = require('luatorch.errors').raise

local state = {}

local FIRST = { weight = 1, bias = 2 }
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
local function children_of(module, names)
  local children = {}
  if torch.isTypeOf(module, 'nn.WeightNorm') then
    return children -- Its own v, g and bias determine the layer inside.
  elseif module._childKey then
    return { module.modules[1] and { module._childKey, module.modules[1] } }
  elseif module.modules then
    -- The clones in a MapTable come and go with its input.
    local count = torch.isTypeOf(module, 'nn.MapTable') and module.shared and 1 or #module.modules
    for i = 1, count do
      children[i] = module.modules[i] and { i - 1, module.modules[i] }
    end
    return children
  end
  for _, name in ipairs(names) do
    children[#children + 1] = torch.isTypeOf(module[name], 'nn.Module') and { name, module[name] }
      or nil
  end
  return children
end

local function set_of(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

local function add_statistics(entries, module, prefix)
  for _, name in ipairs({ 'running_mean', 'running_var' }) do
    entries[#entries + 1] = { key = prefix .. name, tensor = module[name] }
  end
  local count = torch.LongTensor({ module._batchesTracked or 0 })
  entries[#entries + 1] = { key = prefix .. COUNTER, tensor = count, counted = module }
end

local function collect(entries, module, prefix, visiting)
  local names, parameters = field_names(module), module:parameters() or {}
  local learnt, named = set_of(parameters), {}
  for _, name in ipairs(names) do
    local tensor = module[name]
    -- A layer that is frozen by hiding its parameters still has a state.
    local frozen = #parameters == 0 and FIRST[name] and torch.isTensor(tensor)
    if (learnt[tensor] or frozen) and not named[tensor] then
      entries[#entries + 1] = { key = prefix .. name, tensor = tensor, learnt = not frozen }
      named[tensor] = true
    end
  end
  if module.running_mean and module.running_var then
    add_statistics(entries, module, prefix)
  end
  local children = children_of(module, names)
  for i, tensor in ipairs(#children == 0 and parameters or {}) do
    if not named[tensor] then
      local key = ('%sparameters.%d'):format(prefix, i - 1)
      entries[#entries + 1] = { key = key, tensor = tensor, learnt = true }
    end
  end
  visiting[module] = true
  for _, child in ipairs(children) do
    if not visiting[child[2]] then
      collect(entries, child[2], prefix .. child[1] .. '.', visiting)
    end
  end
  visiting[module] = nil
  return entries
end

local function entries_of(module)
  return collect({}, module, '', {})
end

-- A table of the learnable tensors by key, and the keys in order. A shared tensor comes once.
function state.namedParameters(module)
  local tensors, keys, seen = {}, {}, {}
  for _, entry in ipairs(entries_of(module)) do
    local tensor = entry.tensor
    local place = entry.learnt
      and tensor:dim() > 0
      and ('%.0f %d %d'):format(
        torch.pointer(tensor:storage()),
        tensor:storageOffset(),
        tensor:nElement()
      )
    if place and not seen[place] then
      seen[place], tensors[entry.key], keys[#keys + 1] = true, tensor, entry.key
    end
  end
  return tensors, keys
end

-- A table of the parameters and running statistics by key, not copied, and the keys in order.
function state.stateDict(module)
  local tensors, keys = {}, {}
  for i, entry in ipairs(entries_of(module)) do
    tensors[entry.key], keys[i] = entry.tensor, entry.key
  end
  return tensors, keys
end

local function fits(entry, value)
  if entry.counted then
    return type(value) == 'number' or torch.isTensor(value) and value:nElement() == 1
  end
  return torch.isTensor(value) and value:isSameSizeAs(entry.tensor)
end

-- The missing keys, the unexpected keys, and a complaint about each value of the wrong size.
local function compare(entries, tensors)
  local missing, unexpected, problems, known = {}, {}, {}, {}
  for _, entry in ipairs(entries) do
    local value = tensors[entry.key]
    known[entry.key] = true
    if value == nil then
      missing[#missing + 1] = not entry.counted and entry.key or nil
    elseif not fits(entry, value) then
      local sizes = { entry.key, describe(entry.tensor), describe(value) }
      problems[#problems + 1] = ('size mismatch for %s: expected %s, got %s'):format(unpack(sizes))
    end
  end
  for key in pairs(tensors) do
    unexpected[#unexpected + 1] = not known[key] and tostring(key) or nil
  end
  table.sort(unexpected)
  return missing, unexpected, problems
end

-- Copies a table of tensors by key into the module, and returns the lists of missing and unexpected
-- keys. Either is an error unless `strict` is false. After an error nothing has changed.
function state.loadStateDict(module, tensors, strict)
  if type(tensors) ~= 'table' then
    raise('loadStateDict: expected a table of tensors, got %s', describe(tensors))
  end
  local entries = entries_of(module)
  local missing, unexpected, problems = compare(entries, tensors)
  if strict ~= false and #missing > 0 then
    problems[#problems + 1] = 'missing keys: ' .. table.concat(missing, ', ')
  end
  if strict ~= false and #unexpected > 0 then
    problems[#problems + 1] = 'unexpected keys: ' .. table.concat(unexpected, ', ')
  end
  if #problems > 0 then
    raise('loadStateDict: %s', table.concat(problems, '; '))
  end
  for _, entry in ipairs(entries) do
    local value = tensors[entry.key]
    if value and entry.counted then
      entry.counted._batchesTracked = tonumber(value) or entry.tensor:copy(value)[1]
    elseif value then
      entry.tensor:copy(value)
    end
  end
  return missing, unexpected
end

return state
