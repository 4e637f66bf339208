-- Builds the Caffe layers that have weights. See loadcaffe/layers.lua for the arguments.
local settings = require('loadcaffe.settings')

local weighted = {}

local function with_parameters(step, layer, sizes)
  print(('%s: %d %d %d %d'):format(step.name, unpack(sizes)))
  settings.fill(step, 1, layer.weight)
  if step.settings.bias_term then
    settings.fill(step, 2, layer.bias)
  elseif layer.bias then
    layer:noBias()
  end
  return layer
end

-- The planes that go in and come out, the groups, and the arguments that follow the planes.
local function geometry(step)
  settings.only(step, 'axis', 1)
  local outputs, groups = step.settings.num_output or 0, step.settings.group
  local kW, kH = settings.pair(step, 'kernel')
  local dW, dH = settings.pair(step, 'stride', 1)
  local inputs = settings.weights_over(step, outputs * kW * kH) * groups
  if groups == 0 or outputs % groups ~= 0 then
    settings.refuse(step, 'cannot divide %d outputs into %d groups', outputs, groups)
  end
  return inputs, outputs, groups, { kW, kH, dW, dH, settings.pair(step, 'pad', 0) }
end

function weighted.Convolution(step, _, backend)
  local inputs, outputs, groups, window = geometry(step)
  local across, down = settings.pair(step, 'dilation', 1)
  local layer
  if across * down > 1 then
    window[7], window[8] = across, down
    layer = nn.SpatialDilatedConvolution(inputs / groups, outputs, unpack(window))
  elseif backend ~= nn then
    window[7] = groups
    layer = backend.SpatialConvolution(inputs, outputs, unpack(window))
  else
    layer = nn.SpatialConvolution(inputs / groups, outputs, unpack(window))
  end
  if groups > 1 then
    layer.nInputPlane, layer.groups = inputs, groups
  end
  return with_parameters(step, layer, { outputs, inputs / groups, window[1], window[2] })
end

function weighted.Deconvolution(step)
  local inputs, outputs, groups, window = geometry(step)
  local across, down = settings.pair(step, 'dilation', 1)
  if across * down > 1 then
    settings.refuse(step, 'has a dilation, which is not supported')
  end
  local layer = nn.SpatialFullConvolution(inputs, outputs / groups, unpack(window))
  if groups > 1 then
    layer.nOutputPlane, layer.groups = outputs, groups
    layer.bias:resize(outputs)
    layer.gradBias:resize(outputs):zero()
  end
  return with_parameters(step, layer, { inputs, outputs / groups, window[1], window[2] })
end

function weighted.InnerProduct(step, rank)
  settings.only(step, 'axis', 1)
  local outputs = step.settings.num_output or 0
  local inputs = settings.weights_over(step, outputs)
  local layer = with_parameters(step, nn.Linear(inputs, outputs), { 1, 1, inputs, outputs })
  if step.settings.transpose then
    layer.weight:copy(layer.weight:view(inputs, outputs):t():clone())
  end
  if rank > 2 then
    local view = nn.View(-1):setNumInputDims(rank - 1)
    view.name = 'torch_view'
    return layer, 2, view
  end
  return layer
end

function weighted.PReLU(step)
  local layer = nn.PReLU(step.settings.channel_shared and 0 or step.blobs[1].count)
  settings.fill(step, 1, layer.weight)
  return layer
end

local function scale_and_shift(step, weight, bias)
  settings.only(step, 'axis', 1)
  settings.only(step, 'num_axes', 1)
  settings.fill(step, 1, weight)
  if step.settings.bias_term then
    settings.fill(step, 2, bias)
  else
    bias:zero()
  end
end

-- `step.scale` is the Scale layer that follows, which becomes the weight and bias.
function weighted.BatchNorm(step, rank)
  local class = rank == 2 and nn.BatchNormalization or nn.SpatialBatchNormalization
  local layer = class(step.blobs[1].count, step.settings.eps, nil, step.scale ~= nil)
  -- Caffe stores weighted sums, and the sum of their weights.
  local total = settings.fill(step, 3, torch.DoubleTensor(1))[1]
  settings.fill(step, 1, layer.running_mean):mul(total == 0 and 0 or 1 / total)
  settings.fill(step, 2, layer.running_var):mul(total == 0 and 0 or 1 / total)
  if step.scale then
    scale_and_shift(step.scale, layer.weight, layer.bias)
  end
  layer:evaluate()
  return layer
end

function weighted.Scale(step, rank)
  local planes = step.blobs[1].count
  if rank == 2 then
    local scale, shift = nn.CMul(planes), nn.CAdd(planes)
    scale_and_shift(step, scale.weight, shift.bias)
    return nn.Sequential():add(scale):add(shift)
  end
  -- Unlike nn.CMul, a convolution of each plane by itself takes an image as well as a batch.
  local layer = nn.SpatialConvolution(1, planes, 1, 1)
  layer.nInputPlane, layer.groups = planes, planes
  scale_and_shift(step, layer.weight, layer.bias)
  return layer
end

return weighted
