-- Rewrites, in place, what luatorch runs but the real Torch7 without a GPU does not.
local class = require('luatorch.class')
local cudnn_form = require('torch.t7.cudnn_form')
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

-- cudnn's rounding up is rounding down, after all but one element of a further step.
local function split_rounding(layer)
  local name = class.type(layer)
  local plain, whole = torch.setmetatable({}, name), nn.Sequential()
  for field, value in pairs(layer) do
    plain[field] = value
  end
  plain.ceil_mode, plain.asCudnn = false, nil
  local steps = layer.kT and { layer.dT, layer.dH, layer.dW } or { layer.dH, layer.dW }
  for i, step in ipairs(steps) do
    if step > 1 then
      whole:add(nn.Padding(i + 1, step - 1, #steps + 1, name:find('Max') and LOWEST_FLOAT or 0))
    end
  end
  become(layer, whole:type(layer.output:type()):add(plain))
end

local function rewrite(object)
  local name = class.type(object)
  if placeholders.is_placeholder(object) or class.isTypeOf(object, 'cudnn.RNN') then
    if name:find('^cudnn%.') then
      raise('%s has no counterpart in nn', name)
    end
    return
  end
  name = name:gsub('^cudnn%.', 'nn.')
  if name:find('SoftMax$') and cudnn_form.is_needed(object) then
    local message = '%s may cover a whole image, and then has no counterpart in nn. If its input is '
      .. 'no image, run the model once in th and save it again'
    raise(message, (cudnn_form.of(object)))
  elseif name == 'nn.VolumetricAveragePooling' and cudnn_form.is_padded(object) then
    raise("Torch7's %s has no padding", name)
  elseif name:find('Pooling$') and cudnn_form.is_needed(object) then
    split_rounding(object)
  elseif name:find('^nn%..*Convolution') and (tonumber(object.groups) or 1) > 1 then
    split_groups(object)
  elseif name == 'nn.TemporalConvolution' and (tonumber(object.padH) or 0) > 0 then
    split_padding(object)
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
    for _, softmax in ipairs(cudnn_form.softmaxes_of_rows(object)) do
      softmax.asCudnn = nil
    end
  end
  for _, object in ipairs(tables) do
    rewrite(object)
  end
end
