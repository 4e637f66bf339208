-- Moves a list of tensors into one new storage, as `getParameters` does. Storages are laid out in
-- order of first appearance, without the stretches that no tensor uses.
local raise = require('luatorch.errors').raise

local function span(tensor)
  local length = 1
  for d = 1, tensor:dim() do
    length = length + (tensor:size(d) - 1) * tensor:stride(d)
  end
  return length
end

local function group_by_storage(tensors)
  local groups, by_address, seen = {}, {}, {}
  for i, tensor in ipairs(tensors) do
    if getmetatable(tensor) ~= getmetatable(tensors[1]) then
      local first = torch.type(tensors[1])
      raise('cannot flatten: parameter 1 is a %s, but %d is a %s', first, i, torch.type(tensor))
    end
    if tensor:dim() > 0 and not seen[tensor] then
      local address = torch.pointer(tensor:storage())
      if not by_address[address] then
        by_address[address] = {}
        groups[#groups + 1] = by_address[address]
      end
      table.insert(by_address[address], tensor)
      seen[tensor] = true
    end
  end
  return groups
end

-- Appends the stretches [first, last] of one storage that its tensors cover.
local function add_stretches(stretches, group)
  table.sort(group, function(a, b)
    return a:storageOffset() < b:storageOffset()
  end)
  local stretch
  for _, tensor in ipairs(group) do
    local first = tensor:storageOffset()
    if not stretch or first > stretch.last then
      stretch = { first = first, last = first }
      stretches[#stretches + 1] = stretch
    end
    stretch.last = math.max(stretch.last, first + span(tensor) - 1)
    stretch.length = stretch.last - stretch.first + 1
    stretch.strided = stretch.strided or not tensor:isContiguous()
    stretch[#stretch + 1] = tensor
  end
end

local function require_no_gaps(stretch)
  local used = torch.ByteTensor(stretch.length):zero()
  for _, tensor in ipairs(stretch) do
    local offset = tensor:storageOffset() - stretch.first + 1
    torch.ByteTensor(used:storage(), offset, tensor:size(), tensor:stride()):fill(1)
  end
  if used:min() == 0 then
    raise('Cannot gather tensors that are not compact')
  end
end

return function(tensors)
  if not tensors or #tensors == 0 then
    return torch.Tensor()
  end
  local stretches, total = {}, 0
  for _, group in ipairs(group_by_storage(tensors)) do
    add_stretches(stretches, group)
  end
  for _, stretch in ipairs(stretches) do
    if stretch.strided then
      require_no_gaps(stretch)
    end
    stretch.start, total = total + 1, total + stretch.length
  end
  local flat = tensors[1].new(total)
  for _, stretch in ipairs(stretches) do
    local source = flat.new(stretch[1]:storage(), stretch.first, stretch.length)
    flat:narrow(1, stretch.start, stretch.length):copy(source)
    for _, tensor in ipairs(stretch) do
      local offset = tensor:storageOffset() - stretch.first + stretch.start
      tensor:set(flat:storage(), offset, tensor:size(), tensor:stride())
    end
  end
  return flat
end
