-- A builder for each type of Caffe layer: function(step, rank, backend, in_place). `rank` counts the
-- input's dimensions, the batch included, and `backend` is the package nn or cudnn. It returns the
-- module, the output's rank if that differs, and perhaps a module to put before it.
local settings = require('loadcaffe.settings')

local layers = {}

for name, build in pairs(require('loadcaffe.weighted')) do
  layers[name] = build
end

local function chain(...)
  local net = nn.Sequential()
  for _, module in ipairs({ ... }) do
    net:add(module)
  end
  return net
end

function layers.Pooling(step, _, backend)
  local given = step.settings
  local kind = ({ MAX = 'MaxPooling', AVE = 'AveragePooling' })[given.pool]
    or settings.refuse(step, 'has pool: %s, which is not supported', given.pool)
  if given.global_pooling then
    return nn['SpatialAdaptive' .. kind](1, 1)
  end
  local kW, kH = settings.pair(step, 'kernel')
  local dW, dH = settings.pair(step, 'stride', 1)
  local layer = backend['Spatial' .. kind](kW, kH, dW, dH, settings.pair(step, 'pad', 0))
  return given.round_mode == 'CEIL' and layer:ceil() or layer
end

function layers.LRN(step, _, backend)
  local given = step.settings
  local size = given.local_size
  if given.norm_region == 'ACROSS_CHANNELS' then
    return backend.SpatialCrossMapLRN(size, given.alpha, given.beta, given.k)
  end
  local factor = chain(
    nn.Square(),
    nn.SpatialAveragePooling(size, size, 1, 1, (size - 1) / 2, (size - 1) / 2),
    nn.MulConstant(given.alpha),
    nn.AddConstant(1),
    nn.Power(-given.beta)
  )
  return chain(nn.ConcatTable():add(nn.Identity()):add(factor), nn.CMulTable())
end

function layers.ReLU(step, _, backend, in_place)
  local slope = step.settings.negative_slope
  return slope == 0 and backend.ReLU(in_place) or nn.LeakyReLU(slope)
end

function layers.ELU(step)
  return nn.ELU(step.settings.alpha)
end

for caffe_name, name in pairs({
  Sigmoid = 'Sigmoid',
  TanH = 'Tanh',
  AbsVal = 'Abs',
  BNLL = 'SoftPlus',
}) do
  layers[caffe_name] = function(_, _, backend)
    return (backend[name] or nn[name])()
  end
end

function layers.Power(step)
  local given = step.settings
  return chain(nn.MulConstant(given.scale), nn.AddConstant(given.shift), nn.Power(given.power))
end

function layers.Dropout(step)
  return nn.Dropout(step.settings.dropout_ratio)
end

function layers.Softmax(step, rank, backend)
  if settings.dimension(step, step.settings.axis, rank) ~= 1 then
    settings.only(step, 'axis', 1)
  elseif rank == 3 then -- which nn.SoftMax would take for one image
    return chain(nn.Unsqueeze(4), nn.SoftMax(), nn.Squeeze(4))
  end
  return backend.SoftMax()
end

layers.SoftmaxWithLoss = layers.Softmax

function layers.Flatten(step, rank)
  settings.only(step, 'axis', 1)
  settings.only(step, 'end_axis', -1)
  return nn.View(-1):setNumInputDims(rank - 1), 2
end

-- The first size is the batch's, so it has to be kept (0), inferred (-1), or that of one sample.
function layers.Reshape(step, rank)
  settings.only(step, 'axis', 0)
  settings.only(step, 'num_axes', -1)
  local shape = step.settings.shape or {}
  local is_supported = #shape > 1 and shape[1] <= 1
  for i = 2, #shape do
    is_supported = is_supported and shape[i] ~= 0
  end
  if not is_supported then
    settings.refuse(step, 'has the shape %s, which is not supported', table.concat(shape, ', '))
  end
  local view = nn.View(unpack(shape, 2))
  return shape[1] == -1 and view or view:setNumInputDims(rank - 1), #shape
end

function layers.Concat(step, rank)
  local dimension = settings.dimension(step, step.settings.axis or step.settings.concat_dim, rank)
  if #step.inputs == 1 then
    return nn.Identity()
  end
  return dimension == 0 and nn.JoinTable(1) or nn.JoinTable(dimension, rank - 1)
end

function layers.Slice(step, rank)
  local dimension = settings.dimension(step, step.settings.axis or step.settings.slice_dim, rank)
  local ends, parts = step.settings.slice_point or {}, nn.ConcatTable()
  if #ends ~= #step.outputs - 1 then
    settings.refuse(step, 'needs a slice_point between each two of its outputs')
  end
  for i = 1, #step.outputs do
    local start = ends[i - 1] or 0
    parts:add(nn.Narrow(dimension - rank, start + 1, ends[i] and ends[i] - start or -1))
  end
  return #step.outputs > 1 and parts or nn.Identity()
end

function layers.Eltwise(step)
  local given = step.settings
  local combine = ({ PROD = nn.CMulTable, SUM = nn.CAddTable, MAX = nn.CMaxTable })[given.operation]
  if not given.coeff then
    return combine()
  elseif #given.coeff ~= #step.inputs then
    settings.refuse(step, 'has %d coefficients for %d inputs', #given.coeff, #step.inputs)
  end
  local scales = nn.ParallelTable()
  for _, coefficient in ipairs(given.coeff) do
    scales:add(nn.MulConstant(coefficient))
  end
  return chain(scales, combine())
end

return layers
