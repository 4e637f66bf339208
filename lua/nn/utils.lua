-- Helpers for layers: operations on nested tables of tensors, type conversion and buffers.
local raise = require('luatorch.errors').raise
local pairs = require('luatorch.compat52.order').raw_pairs

local utils = {}
nn.utils = utils

local function convert_tensor(tensor, name, cache)
  local class = torch.getmetatable(name)
  if not (class and class.storageOffset) then
    local advice = tostring(name):find('Cuda') and " (it needs require 'cutorch')" or ''
    raise('type: there is no tensor type named %s%s', tostring(name), advice)
  end
  local result, storage = class.new(), tensor:storage()
  if storage then
    -- The address stays unique, since the cache keeps `tensor` alive.
    local key = torch.pointer(storage)
    if not cache[key] then
      local Storage = torch.getmetatable((name:gsub('Tensor$', 'Storage')))
      cache[key] = Storage.new(storage:size()):copy(storage)
    end
    if tensor:dim() > 0 then
      result:set(cache[key], tensor:storageOffset(), tensor:size(), tensor:stride())
    end
  end
  return result
end

-- Converts every tensor below `value` to the type `name`. Tables and modules change in place.
-- Tensors and storages that were shared stay shared, also between calls with the same `cache`.
function utils.recursiveType(value, name, cache)
  cache = cache or {}
  if torch.isTensor(value) then
    if torch.type(value) ~= name then
      cache[value] = cache[value] or convert_tensor(value, name, cache)
      return cache[value]
    end
  elseif type(value) == 'table' and not cache[value] then
    cache[value] = true -- only while it is being converted, which ends cycles
    if torch.type(value) == 'table' then
      for key, item in pairs(value) do
        value[key] = utils.recursiveType(item, name, cache)
      end
    elseif torch.isTypeOf(value, 'nn.Module') or torch.isTypeOf(value, 'nn.Criterion') then
      value:type(name, cache)
    end
    cache[value] = nil
  end
  return value
end

local function not_nested(a, b)
  raise('expecting nested tensors or tables. Got %s and %s instead', torch.type(a), torch.type(b))
end

local function as_table(value)
  return torch.type(value) == 'table' and value or { value }
end

local function resized_as(to, from)
  return (torch.isTensor(to) and to or from.new()):resize(from:size())
end

-- Gives `to` the structure and sizes of `from`. Returns both.
function utils.recursiveResizeAs(to, from)
  if torch.isTensor(from) then
    to = resized_as(to, from)
  elseif torch.type(from) == 'table' then
    to = as_table(to)
    for key, item in pairs(from) do
      to[key] = utils.recursiveResizeAs(to[key], item)
    end
    for i = #to, #from + 1, -1 do
      to[i] = nil
    end
  else
    not_nested(to, from)
  end
  return to, from
end

function utils.recursiveFill(target, value)
  if torch.isTensor(target) then
    target:fill(value)
  elseif torch.type(target) == 'table' then
    for _, item in pairs(target) do
      utils.recursiveFill(item, value)
    end
  else
    raise('expecting tensor or table thereof. Got %s instead', torch.type(target))
  end
  return target
end

-- recursiveAdd(to, [scale,] from) adds scale * from to `to`. Returns both.
function utils.recursiveAdd(to, scale, from)
  if not from then
    scale, from = 1, scale
  end
  if torch.isTensor(to) and torch.isTensor(from) then
    to:add(scale or 1, from)
  elseif torch.type(from) == 'table' then
    to = as_table(to)
    for key, item in pairs(from) do
      to[key] = utils.recursiveAdd(to[key], scale, item)
    end
  else
    not_nested(to, from)
  end
  return to, from
end

-- Copies `from` into the tensors of `to`, making those that it lacks. Returns both.
function utils.recursiveCopy(to, from)
  if torch.isTensor(from) then
    to = resized_as(to, from):copy(from)
  elseif torch.type(from) == 'table' then
    to = as_table(to)
    for key, item in pairs(from) do
      to[key] = utils.recursiveCopy(to[key], item)
    end
  else
    not_nested(to, from)
  end
  return to, from
end

-- addSingletonDimension([view,] tensor [, dim]) is a view with a new dimension of size 1.
function utils.addSingletonDimension(view, tensor, dim)
  if dim == nil and not torch.isTensor(tensor) then
    view, tensor, dim = nil, view, tensor
  end
  if not torch.isTensor(tensor) then
    raise('input tensor expected')
  end
  dim = dim or 1
  if not (dim >= 1 and dim <= tensor:dim() + 1) then
    raise('invalid dimension: %.14g. Tensor is of %d dimensions.', dim, tensor:dim())
  end
  local sizes, strides = tensor:size():totable(), tensor:stride():totable()
  table.insert(sizes, dim, 1)
  table.insert(strides, dim, 1)
  return (view or tensor.new()):set(
    tensor:storage(),
    tensor:storageOffset(),
    torch.LongStorage(sizes),
    torch.LongStorage(strides)
  )
end

-- Makes `output` a view of `input` with the given sizes, or of a copy if `input` is strided.
function utils.contiguousView(output, input, ...)
  return (output or input.new()):view(input:contiguous(), ...)
end

-- clear(module, names...) empties buffers. A tensor is emptied in place, which keeps it shared.
function utils.clear(module, ...)
  local names = type((...)) == 'table' and ... or { ... }
  for _, name in ipairs(names) do
    local value = module[name]
    if torch.isTensor(value) then
      value:set()
    elseif value then
      module[name] = type(value) == 'table' and {} or nil
    end
  end
  return module
end

return utils
