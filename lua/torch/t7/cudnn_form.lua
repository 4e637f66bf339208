-- Layers that nn's class would run differently. A file gives them cudnn's class, so that Torch7
-- either computes the same or says that it needs cudnn.
local class = require('luatorch.class')

local cudnn_form = {}

local function number(layer, name)
  return tonumber(layer[name]) or 0
end

-- Only the last output tells whether the inputs are images.
local function may_cover_an_image(layer)
  local x = layer.output
  local dims = torch.isTensor(x) and x:dim() or 0
  return layer.asCudnn and (dims == 0 or dims > 2 and x:size(dims) * x:size(dims - 1) > 1)
end

-- Whether the last window can start beyond the input, or for an average, end beyond it.
local function may_overhang(layer, is_maximum)
  if not (layer.asCudnn and layer.ceil_mode) or layer.count_include_pad == false then
    return false
  end
  for axis in ('THW'):gmatch('.') do
    local room = is_maximum and number(layer, 'k' .. axis) - number(layer, 'pad' .. axis) or 1
    if number(layer, 'd' .. axis) > room then
      return true
    end
  end
  return false
end

local function maximum_differs(layer)
  return may_overhang(layer, true)
end

local DIFFERS = {
  SoftMax = may_cover_an_image,
  LogSoftMax = may_cover_an_image,
  SpatialMaxPooling = maximum_differs,
  VolumetricMaxPooling = maximum_differs,
  SpatialAveragePooling = may_overhang,
}

function cudnn_form.is_padded(layer)
  return number(layer, 'padT') + number(layer, 'padH') + number(layer, 'padW') > 0
end

function DIFFERS.VolumetricAveragePooling(layer)
  return layer.asCudnn and cudnn_form.is_padded(layer) or may_overhang(layer)
end

function DIFFERS.TemporalConvolution(layer)
  return number(layer, 'padH') > 0
end

local kind_of = {}
for kind in pairs(DIFFERS) do
  kind_of['nn.' .. kind], kind_of['cudnn.' .. kind] = kind, kind
end

function cudnn_form.is_needed(layer)
  local kind = kind_of[class.typename(layer)]
  return kind and DIFFERS[kind](layer)
end

local function gives_rows(layer)
  local name = class.type(layer)
  local is_view = name == 'nn.View' or name == 'nn.Reshape'
  return name == 'nn.Linear' or is_view and torch.isStorage(layer.size) and #layer.size == 1
end

local NONE = {}

-- If `object` is an nn.Sequential, its softmaxes that cannot be given an image, and so equal nn's.
function cudnn_form.softmaxes_of_rows(object)
  if class.typename(object) ~= 'nn.Sequential' or type(object.modules) ~= 'table' then
    return NONE
  end
  local found, layers = {}, object.modules
  for i = 2, #layers do
    if
      DIFFERS[kind_of[class.type(layers[i])]] == may_cover_an_image and gives_rows(layers[i - 1])
    then
      found[#found + 1] = layers[i]
    end
  end
  return found
end

-- cudnn's name for such a layer, and a shallow copy with the fields that cudnn reads.
function cudnn_form.of(layer)
  local kind, copy = kind_of[class.typename(layer)], {}
  for name, value in next, layer do
    copy[name] = value
  end
  copy.mode = nil -- cudnn sets it on each pass
  if kind == 'TemporalConvolution' then
    copy.kH, copy.dH, copy.kW, copy.dW = layer.kW, layer.dW, layer.inputFrameSize, 1
    copy.nInputPlane, copy.nOutputPlane, copy.padW = 1, layer.outputFrameSize, 0
  end
  return 'cudnn.' .. kind, setmetatable(copy, debug.getmetatable(layer))
end

return cudnn_form
