-- The weights that PyTorch's layers shape otherwise than nn's. Such a weight has one or more parts:
-- a `key`, the `sizes` that PyTorch gives it, and a `view` with its elements in PyTorch's order.
-- The layer's fields may come from a damaged file.
local class = require('luatorch.class')

local shapes = {}

function shapes.vector(storage)
  return class.metatables[class.type(storage):gsub('Storage$', 'Tensor')].new(storage)
end

local function part(key, view, sizes)
  return { key = key, view = view, sizes = sizes and torch.LongStorage(sizes) or view:size() }
end

-- An entry of lua/nn/state.lua as its layer keeps it.
function shapes.whole(entry)
  return part(entry.key, entry.tensor)
end

local function spatial(entry, layer)
  return { part(entry.key, entry.tensor:view(layer.nOutputPlane, -1, layer.kH, layer.kW)) }
end

local function temporal(entry, layer)
  local frames = entry.tensor:view(entry.tensor:size(1), layer.kW, -1)
  return { part(entry.key, frames:transpose(2, 3)) }
end

local function depthwise(entry, layer)
  local view = entry.tensor:view(layer.nOutputPlane, layer.nInputPlane, -1):transpose(1, 2)
  local count = layer.nOutputPlane * layer.nInputPlane
  return {
    part(entry.key, view, entry.name == 'bias' and { count } or { count, 1, layer.kH, layer.kW }),
  }
end

local RECURRENT = {
  { 'input', 'weight_ih' },
  { 'state', 'weight_hh' },
  { 'inputBias', 'bias_ih' },
  { 'stateBias', 'bias_hh' },
}

local function recurrent(entry, layer)
  local layout, parts = require('nn.recurrent.layout'), {}
  local directions, prefix = layout.directions(layer), entry.key:sub(1, -#entry.name - 1)
  for i, views in ipairs(layout.views(layer, entry.tensor)) do
    local suffix = '_l'
      .. math.floor((i - 1) / directions)
      .. ((i - 1) % directions == 1 and '_reverse' or '')
    for _, names in ipairs(RECURRENT) do
      parts[#parts + 1] = part(prefix .. names[2] .. suffix, views[names[1]])
    end
  end
  return parts
end

local BY_CLASS = {
  ['nn.SpatialConvolution'] = { weight = spatial },
  ['nn.SpatialConvolutionMM'] = { weight = spatial },
  ['nn.SpatialDepthWiseConvolution'] = { weight = depthwise, bias = depthwise },
  ['nn.TemporalConvolution'] = { weight = temporal },
  ['cudnn.RNN'] = { weight = recurrent },
}

function shapes.parts(entry)
  for name, by_field in pairs(BY_CLASS) do
    if by_field[entry.name] and class.isTypeOf(entry.layer, name) then
      local ok, parts = pcall(by_field[entry.name], entry, entry.layer)
      if ok then
        return parts
      end
    end
  end
  return { shapes.whole(entry) }
end

return shapes
