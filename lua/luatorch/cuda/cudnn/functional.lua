-- cudnn.functional: single passes on the caller's tensors. Each first takes a handle, which is unused.
local functional = {}

-- A layer for one call, with these fields.
local function layer(name, fields)
  fields.asCudnn = true
  return setmetatable(fields, torch.getmetatable('nn.' .. name))
end

local function over_planes(bias, like)
  local sizes = like:dim() == 4 and { 1, -1, 1, 1 } or { -1, 1, 1 }
  return bias:view(unpack(sizes)):expandAs(like)
end

function functional.bias2D_updateOutput(_, bias, output)
  output:add(over_planes(bias, output))
end

-- In both accumulating functions, `kept` scales what the gradient holds already.
function functional.bias2D_accGradParameters(_, gradOutput, gradBias, scale, kept)
  local dims = gradOutput:dim()
  local sums = gradOutput:sum(dims):sum(dims - 1)
  gradBias:mul(kept or 1):add(scale or 1, dims == 4 and sums:sum(1) or sums)
end

local function convolution(fields, dH, dW, padH, padW)
  local weight = fields.weight
  fields.nOutputPlane, fields.nInputPlane, fields.kH, fields.kW = unpack(weight:size():totable())
  fields.dH, fields.dW, fields.padH, fields.padW = dH, dW, padH, padW
  return layer('SpatialConvolution', fields)
end

function functional.Convolution2D_updateOutput(_, input, weight, output, ...)
  convolution({ weight = weight, output = output }, ...):updateOutput(input)
end

function functional.Convolution2D_updateGradInput(_, input, weight, _, gradOutput, gradInput, ...)
  convolution({ weight = weight, gradInput = gradInput }, ...):updateGradInput(input, gradOutput)
end

function functional.Convolution2D_accGradParameters(_, input, gradWeight, gradOutput, ...)
  local scale, kept = select(5, ...)
  local fields = { weight = gradWeight, gradWeight = gradWeight:mul(kept or 1) }
  convolution(fields, ...):accGradParameters(input, gradOutput, scale or 1)
end

local function pooling(name)
  return function(fields, kH, kW, dH, dW, padH, padW, ceil_mode)
    fields.kH, fields.kW, fields.dH, fields.dW = kH, kW, dH, dW
    fields.padH, fields.padW, fields.ceil_mode = padH, padW, ceil_mode or false
    fields.count_include_pad, fields.divide = true, true
    return layer(name, fields)
  end
end

local MAKERS = {
  MaxPooling2D = pooling('SpatialMaxPooling'),
  AveragePooling2D = pooling('SpatialAveragePooling'),
}
for name in ('ReLU Tanh Sigmoid SoftMax LogSoftMax'):gmatch('%S+') do
  MAKERS[name] = function(fields)
    fields.threshold, fields.val, fields.inplace = 0, 0, false
    return layer(name, fields)
  end
end

for name, make in pairs(MAKERS) do
  functional[name .. '_updateOutput'] = function(_, input, output, ...)
    make({ output = output }, ...):updateOutput(input)
  end

  functional[name .. '_updateGradInput'] = function(_, input, output, gradOutput, gradInput, ...)
    local made = make({ output = output, gradInput = gradInput }, ...)
    if name == 'MaxPooling2D' then -- nothing has kept the places of the maxima
      made.output = input.new()
      made:updateOutput(input)
    end
    made:updateGradInput(input, gradOutput)
  end
end

return functional
