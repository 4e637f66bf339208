-- What layers that were saved by an old nn, or by cudnn, need before today's nn can run them.
--
-- Each entry may have:
--   defaults  values for missing fields. A function computes one from the layer.
--   convert   a function that changes the layer first.
--   twin      for a cudnn layer, the class that it becomes, whose entry then applies too.
--
-- Clones pass through here as well, so a field that scripts remove on purpose (bias, gradInput,
-- gradWeight) has no default, nor has one whose absence selects an old behaviour (divide, v2).
-- A layer's fields come from a file: none is ever called, and any can have any type.

local is_from_nn = require('torch.t7.functions').is_from_nn

-- A default that is the value of another field, or else `fallback`.
local function field(name, fallback)
  return function(layer)
    return type(layer[name]) == 'number' and layer[name] or fallback
  end
end

local function empty_tensor(layer)
  for _, name in ipairs({ 'weight', 'output', 'gradInput' }) do
    if torch.isTensor(layer[name]) then
      return layer[name].new()
    end
  end
  return torch.Tensor()
end

local function long_storage(size)
  return function()
    return torch.LongStorage(size):fill(0)
  end
end

local function merged(...)
  local all = {}
  for _, part in ipairs({ ... }) do
    for name, value in pairs(part) do
      all[name] = value
    end
  end
  return all
end

-- An entry for a layer whose output is a tensor.
local function layer_with(...)
  return { defaults = merged({ output = empty_tensor }, ...) }
end

local STRIDE_2D = { dW = 1, dH = 1 }
local PADDING_2D = { padW = field('padding', 0), padH = field('padding', 0) }
local STRIDE_3D = { dT = 1, dW = 1, dH = 1 }
local PADDING_3D = { padT = 0, padW = 0, padH = 0 }
local MAXIMA = { ceil_mode = false, indices = empty_tensor }
local COPYING = { inplace = false }
local AVERAGED = { defaults = { sizeAverage = true } }

-- A small file can hold an expanded tensor that no memory could.
local function stored_in_full(x, name)
  if x:nElement() > 0 and x:nElement() > x:storage():size() then
    error(('the %s of a layer is larger than its storage'):format(name), 0)
  end
  return x
end

-- running_std was 1 / sqrt(variance + eps).
local function variance_from_std(layer)
  if layer.running_var ~= nil or not torch.isTensor(layer.running_std) then
    return
  end
  local std = stored_in_full(layer.running_std, 'running_std')
  layer.running_var = std:double():clone():pow(-2):add(-field('eps', 1e-5)(layer)):typeAs(std)
  layer.running_std = nil
end

local BATCH_NORMALIZATION = layer_with({
  eps = 1e-5,
  momentum = 0.1,
  train = true,
  affine = function(layer)
    return layer.weight ~= nil
  end,
})
BATCH_NORMALIZATION.convert = variance_from_std

local function reshape_sizes(layer)
  local size = layer.size
  if torch.type(size) == 'torch.LongStorage' and #size < 64 then
    local sizes, count = size:totable(), 1
    for _, length in ipairs(sizes) do
      count = count * length
    end
    layer.nelement = layer.nelement or count
    layer.batchsize = layer.batchsize or torch.LongStorage({ 0, unpack(sizes) })
  end
end

-- Torch7 gives a Copy that passes its input through two methods of its own.
local function pass_through(layer)
  for name, result in pairs({ updateOutput = 'output', updateGradInput = 'gradInput' }) do
    if is_from_nn(rawget(layer, name), 'Copy.lua', result) then
      layer[name], layer._passThrough = nil, true
    end
  end
end

local function exclude_padding_by_mode(layer)
  layer.divide = true
  layer.count_include_pad = layer.mode ~= 'CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING'
end

-- cudnn runs it as a spatial convolution whose height is the time. `padH` keeps its name.
local function time_from_height(layer)
  if layer.kH then
    layer.kW, layer.dW, layer.outputFrameSize = layer.kH, layer.dH, layer.nOutputPlane
  end
end

-- In 2015 nn's constructor left a `padding` of 0, which cudnn never read. Until October of that year
-- the weight's last two sizes were exchanged, but not its elements.
local function cudnn_convolution(layer)
  layer.padding = nil
  for _, name in ipairs({ 'weight', 'gradWeight' }) do
    local x = layer[name]
    local is_exchanged = torch.isTensor(x) and x:dim() == 4 and x:size(3) ~= layer.kH
    if is_exchanged and x:size(3) == layer.kW and x:size(4) == layer.kH and x:isContiguous() then
      x:resize(x:size(1), x:size(2), layer.kH, layer.kW)
    end
  end
end

-- `k` was `K` until December 2015.
local function lower_case_k(layer)
  layer.k, layer.K = layer.K or layer.k, nil
end

-- Until 17 February 2016, when it gained `adjW`, the weight's first dimension was the output's
-- planes, and the paddings had other names.
local function inputs_first(layer)
  if layer.adjW ~= nil then
    return
  end
  for _, name in ipairs({ 'weight', 'gradWeight' }) do
    local x = layer[name]
    if torch.isTensor(x) and x:dim() == 5 then
      layer[name] = stored_in_full(x, name):transpose(1, 2):contiguous()
    end
  end
  layer.padT, layer.padW = layer.padT or layer.pT, layer.padW or layer.pW
  layer.padH = layer.padH or layer.pH
end

-- For the layers that nn/as_cudnn.lua knows.
local AS_CUDNN = { asCudnn = true }

local layers = {
  ['nn.SpatialConvolution'] = layer_with(STRIDE_2D, PADDING_2D),
  ['nn.SpatialConvolutionMM'] = layer_with(STRIDE_2D, PADDING_2D),
  ['nn.SpatialConvolutionMap'] = layer_with(STRIDE_2D),
  ['nn.SpatialDilatedConvolution'] = layer_with(
    STRIDE_2D,
    PADDING_2D,
    { dilationW = 1, dilationH = 1 }
  ),
  ['nn.SpatialFullConvolution'] = layer_with(STRIDE_2D, PADDING_2D, { adjW = 0, adjH = 0 }),
  ['nn.TemporalConvolution'] = layer_with({ dW = 1 }),
  ['nn.VolumetricConvolution'] = layer_with(STRIDE_3D, PADDING_3D),
  ['nn.VolumetricFullConvolution'] = merged(
    layer_with(STRIDE_3D, PADDING_3D, { adjT = 0, adjW = 0, adjH = 0 }),
    { convert = inputs_first }
  ),

  ['nn.SpatialMaxPooling'] = layer_with(PADDING_2D, MAXIMA, { dW = field('kW'), dH = field('kH') }),
  ['nn.SpatialAveragePooling'] = layer_with(
    STRIDE_2D,
    PADDING_2D,
    { ceil_mode = false, count_include_pad = true }
  ),
  ['nn.VolumetricMaxPooling'] = layer_with(PADDING_3D, MAXIMA),
  ['nn.SpatialUpSamplingNearest'] = layer_with({
    inputSize = long_storage(4),
    outputSize = long_storage(4),
  }),

  ['nn.BatchNormalization'] = BATCH_NORMALIZATION,
  ['nn.SpatialBatchNormalization'] = BATCH_NORMALIZATION,
  ['nn.VolumetricBatchNormalization'] = BATCH_NORMALIZATION,
  ['nn.SpatialCrossMapLRN'] = layer_with({ alpha = 1e-4, beta = 0.75, k = 1 }),

  ['nn.Threshold'] = layer_with(COPYING, { threshold = 1e-6, val = 0 }),
  ['nn.ReLU'] = layer_with(COPYING, { threshold = 0, val = 0 }),
  ['nn.LeakyReLU'] = layer_with(COPYING, { negval = 0.01 }),
  ['nn.ELU'] = layer_with(COPYING, { alpha = 1 }),
  ['nn.HardTanh'] = layer_with(COPYING, { min_val = -1, max_val = 1 }),
  ['nn.SoftPlus'] = layer_with({ beta = 1, threshold = 20 }),
  ['nn.Sqrt'] = layer_with({ eps = 0 }),
  ['nn.Tanh'] = layer_with(),
  ['nn.Sigmoid'] = layer_with(),
  ['nn.SoftMax'] = layer_with(),
  ['nn.LogSoftMax'] = layer_with(),
  ['nn.Dropout'] = layer_with({ p = 0.5, noise = empty_tensor, stochastic_inference = false }),
  ['nn.SpatialDropout'] = layer_with({
    p = 0.5,
    noise = empty_tensor,
    stochastic_inference = false,
  }),

  ['nn.Copy'] = { convert = pass_through },
  ['nn.Linear'] = layer_with(),
  ['nn.LookupTable'] = layer_with({ paddingValue = 0 }),
  ['nn.Sum'] = layer_with({ sizeAverage = false, squeeze = true }),
  ['nn.Mean'] = layer_with({ sizeAverage = true, squeeze = true }),
  ['nn.Replicate'] = layer_with({ dim = 1 }),
  ['nn.Reshape'] = merged(layer_with(), { convert = reshape_sizes }),
  ['nn.Padding'] = layer_with({ index = 1, value = 0, outputSize = long_storage(0) }),
  ['nn.Concat'] = layer_with({ outputSize = long_storage(0) }),
  ['nn.DepthConcat'] = layer_with({ outputSize = long_storage(0) }),
  ['nn.JoinTable'] = layer_with({ size = long_storage(0) }),
  ['nn.GradientReversal'] = { defaults = { lambda = 1 } },

  ['nn.ClassNLLCriterion'] = { defaults = { sizeAverage = true, ignoreIndex = -100 } },
  ['nn.MarginCriterion'] = { defaults = { sizeAverage = true, margin = 1 } },
  ['nn.AbsCriterion'] = AVERAGED,
  ['nn.BCECriterion'] = AVERAGED,
  ['nn.MSECriterion'] = AVERAGED,

  ['cudnn.SpatialAveragePooling'] = {
    twin = 'nn.SpatialAveragePooling',
    convert = exclude_padding_by_mode,
    defaults = AS_CUDNN,
  },
  ['cudnn.SpatialConvolution'] = { twin = 'nn.SpatialConvolution', convert = cudnn_convolution },
  ['cudnn.SpatialCrossMapLRN'] = { twin = 'nn.SpatialCrossMapLRN', convert = lower_case_k },
  ['cudnn.TemporalConvolution'] = { twin = 'nn.TemporalConvolution', convert = time_from_height },
  ['cudnn.ClippedReLU'] = {
    twin = 'nn.HardTanh',
    defaults = { min_val = 0, max_val = field('ceiling') },
  },
}

for name in
  ([[SpatialDilatedConvolution SpatialFullConvolution VolumetricConvolution
  VolumetricDilatedConvolution VolumetricFullConvolution BatchNormalization
  SpatialBatchNormalization VolumetricBatchNormalization ReLU Tanh Sigmoid SpatialSoftMax
  SpatialLogSoftMax]]):gmatch('%S+')
do
  layers['cudnn.' .. name] = { twin = 'nn.' .. name }
end

for name in
  ('SoftMax LogSoftMax SpatialMaxPooling VolumetricMaxPooling VolumetricAveragePooling'):gmatch(
    '%S+'
  )
do
  layers['cudnn.' .. name] = { twin = 'nn.' .. name, defaults = AS_CUDNN }
end

return layers
