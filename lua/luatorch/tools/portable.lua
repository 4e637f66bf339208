-- Rewrites, in place, what luatorch runs but the real Torch7 without a GPU does not.
local class = require('luatorch.class')
local placeholders = require('torch.t7.placeholders')
local raise = require('luatorch.errors').raise

local function slice(tensor, group, groups)
  local size = tensor:size(1) / groups
  return tensor:narrow(1, (group - 1) * size + 1, size)
end

local function one_group(layer, group)
  local part, groups = torch.setmetatable({}, class.type(layer)), layer.groups
  for name, value in pairs(layer) do
    part[name] = torch.isTensor(value) and value.new() or value
  end
  for _, name in ipairs({ 'weight', 'bias', 'gradWeight', 'gradBias' }) do
    part[name] = layer[name] and layer[name]:dim() > 0 and slice(layer[name], group, groups)
      or part[name]
  end
  part.nInputPlane, part.nOutputPlane = layer.nInputPlane / groups, layer.nOutputPlane / groups
  part.groups = nil
  return part
end

-- The layer itself becomes the nn.Sequential, so that whatever refers to it follows.
local function become(layer, whole)
  for name in pairs(layer) do
    layer[name] = nil
  end
  for name, value in pairs(whole) do
    layer[name] = value
  end
  torch.setmetatable(layer, 'nn.Sequential')
end

-- Torch7's convolutions have no groups, so each group gets one.
local function split_groups(layer)
  local type_name, planes_dim = layer.weight:type(), layer.kT and -4 or -3
  local inputs = layer.nInputPlane / layer.groups
  local branches = nn.ConcatTable()
  for group = 1, layer.groups do
    local planes = nn.Narrow(planes_dim, (group - 1) * inputs + 1, inputs)
    branches:add(nn.Sequential():add(planes):add(one_group(layer, group)))
  end
  local whole = nn.Sequential():add(branches):add(nn.JoinTable(1, -planes_dim)):type(type_name)
  become(layer, whole)
end

-- Nor has its temporal convolution any padding.
local function split_padding(layer)
  local plain = torch.setmetatable({}, 'nn.TemporalConvolution')
  for name, value in pairs(layer) do
    plain[name] = name ~= 'padH' and value or nil
  end
  local whole = nn.Sequential():add(nn.Padding(1, -layer.padH, 2)):add(nn.Padding(1, layer.padH, 2))
  become(layer, whole:type(layer.weight:type()):add(plain))
end

local LOWEST_FLOAT = -3.4028234663852886e38

-- In ceil mode cudnn's pooling has only whole windows. So has nn's in floor mode, once the input is
-- longer by all but one of a step.
local function split_overhang(layer, is_maximum)
  local axes, whole, matters =
    layer.kT and { 'T', 'H', 'W' } or { 'H', 'W' }, nn.Sequential(), false
  for i, axis in ipairs(axes) do
    local extra = layer['d' .. axis] - 1
    if extra > 0 then
      whole:add(nn.Padding(i + 1, extra, #axes + 1, is_maximum and LOWEST_FLOAT or 0))
      matters = matters
        or not is_maximum
        or extra + (layer['pad' .. axis] or 0) >= layer['k' .. axis]
    end
  end
  if matters then
    local plain = torch.setmetatable({}, class.type(layer))
    for name, value in pairs(layer) do
      plain[name] = value
    end
    plain.ceil_mode = false
    become(layer, whole:type(layer.output:type()):add(plain))
  end
end

local function rewrite(object)
  local name = class.type(object)
  if placeholders.is_placeholder(object) or class.isTypeOf(object, 'cudnn.RNN') then
    if name:find('^cudnn%.') then
      raise('%s has no counterpart in nn', name)
    end
    return
  end
  local as_cudnn = rawget(object, 'asCudnn')
  name = name:gsub('^cudnn%.', 'nn.')
  if
    as_cudnn
    and name:find('SoftMax')
    and torch.isTensor(object.output)
    and object.output:dim() > 2
  then
    raise("cudnn's softmax over a whole image has no counterpart in nn")
  elseif
    as_cudnn
    and object.ceil_mode
    and object.count_include_pad ~= false
    and name:find('^nn%..*Pooling')
  then
    split_overhang(object, name:find('Max'))
  elseif name:find('^nn%..*Convolution') and (tonumber(object.groups) or 1) > 1 then
    split_groups(object)
  elseif name == 'nn.TemporalConvolution' and (tonumber(object.padH) or 0) > 0 then
    split_padding(object)
  elseif name == 'nn.VolumetricAveragePooling' then
    if (object.padT or 0) + (object.padW or 0) + (object.padH or 0) > 0 then
      raise("Torch7's %s has no padding", name)
    end
  end
end

return function(root)
  local tables, seen = {}, {}
  local function note(value)
    if type(value) == 'table' and not seen[value] then
      tables[#tables + 1], seen[value] = value, true
    end
  end
  note(root)
  for _, fields in ipairs(tables) do
    for key, value in next, fields do
      note(key)
      note(value)
    end
  end
  for _, object in ipairs(tables) do
    rewrite(object)
  end
end
