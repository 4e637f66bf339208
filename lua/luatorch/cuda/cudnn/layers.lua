-- The cudnn layers that have a twin in nn. Each is its subclass, with cudnn's arguments.
local layers = require('torch.t7.layers')
local planes = require('nn.planes')
local raise = require('luatorch.errors').raise

local twins = {}

-- Gives a convolution the weight of `groups` separate ones.
local function set_groups(layer, groups)
  layer.groups = groups or 1
  if layer.groups == 1 then
    return
  elseif
    not (groups >= 1 and layer.nInputPlane % groups == 0 and layer.nOutputPlane % groups == 0)
  then
    local message = '%s: nInputPlane (%d) and nOutputPlane (%d) should be divisible by groups (%s)'
    raise(message, torch.type(layer), layer.nInputPlane, layer.nOutputPlane, groups)
  end
  local sizes = layer.weight:size()
  sizes[2] = sizes[2] / groups
  layer.weight, layer.gradWeight = layer.weight.new(sizes), layer.weight.new(sizes):zero()
end

-- A constructor whose argument after the twin's `count` is the number of groups. The arguments at
-- the further positions are paddings that default to 0, where nn's default to one another.
local function convolution(count, ...)
  local paddings = { ... }
  return function(self, init, ...)
    local arguments = { ... }
    for _, i in ipairs(paddings) do
      arguments[i] = arguments[i] or 0
    end
    self.reset = nn.Module.reset -- the weights are drawn once, when they have their size
    init(self, unpack(arguments, 1, count))
    self.reset = nil
    set_groups(self, arguments[count + 1])
    self:reset()
  end
end

-- name -> function(self, the twin's constructor, ...), where the arguments differ.
local CONSTRUCTORS = {
  SpatialConvolution = convolution(8, 7, 8),
  SpatialDilatedConvolution = convolution(10, 7, 8),
  SpatialFullConvolution = convolution(10, 7, 8),
  VolumetricConvolution = convolution(11),
}

function CONSTRUCTORS.SpatialAveragePooling(self, init, kW, kH, dW, dH, padW, padH)
  init(self, kW, kH, dW or kW, dH or kH, padW, padH)
end

function CONSTRUCTORS.VolumetricAveragePooling(self, init, kT, kW, kH, dT, dW, dH, padT, padW, padH)
  init(self, kT, kW, kH, dT, dW, dH)
  self.padT, self.padW, self.padH = padT, padW, padH
end

function CONSTRUCTORS.TemporalConvolution(self, init, inputs, outputs, kW, dW, padding)
  self.reset = nn.Module.reset
  init(self, inputs, outputs, kW, dW)
  self.reset = nil
  self:reset()
  planes.set(self, 'padH', padding or 0)
end

function CONSTRUCTORS.ClippedReLU(self, init, ceiling, inplace)
  init(self, 0, ceiling, inplace)
  self.ceiling = ceiling
end

local function pass_through(self, init, ...)
  init(self, ...)
end

local function unchanged(self)
  return self
end

local to_nn, to_cudnn = {}, {} -- class name -> the name of its counterpart

-- Whether the class computes something else than its twin: see nn/as_cudnn.lua.
local function differs(name)
  return (layers[name] and layers[name].defaults or {}).asCudnn
end

local function define(name, twin)
  local Layer, parent = torch.class('cudnn.' .. name, twin)
  local construct = CONSTRUCTORS[name] or pass_through
  Layer.__version, Layer.__cpuName = rawget(parent, '__version'), twin

  function Layer:__init(...)
    construct(self, parent.__init, ...)
    self.asCudnn = differs('cudnn.' .. name)
  end

  -- cuDNN reads the input again for the weight's gradient, so no copy of it is kept.
  Layer._rereadsInput = true

  -- They choose among cuDNN's algorithms, which all give the same result.
  Layer.setMode, Layer.resetMode, Layer.fastest = unchanged, unchanged, unchanged
  Layer.clearDesc, Layer.resetWeightDescriptors = unchanged, unchanged
  to_nn['cudnn.' .. name] = twin
  to_cudnn[twin] = twin == 'nn.' .. name and 'cudnn.' .. name or nil
end

for name, entry in pairs(layers) do
  if entry.twin then
    define(name:match('[^.]*$'), entry.twin)
  end
end

to_cudnn['nn.SpatialConvolutionMM'] = 'cudnn.SpatialConvolution'

-- nn's has neither method.
cudnn.VolumetricAveragePooling.ceil = nn.VolumetricMaxPooling.ceil
cudnn.VolumetricAveragePooling.floor = nn.VolumetricMaxPooling.floor

-- cudnn takes the frame size for the kernel's width here.
function cudnn.TemporalConvolution:reset(stdv)
  nn.TemporalConvolution.reset(self, stdv or 1 / (self.inputFrameSize * math.sqrt(3)))
end

-- cudnn.convert(network, cudnn or nn [, excluded])
-- Changes each layer to its counterpart in that package, in place, unless excluded(layer) is true.
-- A single layer stays as it is, and the result shares its tensors.
function twins.convert(network, package, excluded)
  local counterparts = package == cudnn and to_cudnn
    or package == nn and to_nn
    or raise('cudnn.convert: expected the package cudnn or nn, got %s', torch.type(package))
  if torch.isTypeOf(network, 'nn.Criterion') then
    return network -- scripts pass theirs too, and none has a counterpart
  elseif counterparts[torch.type(network)] and not (excluded and excluded(network)) then
    local fields = {}
    for name, value in pairs(network) do
      fields[name] = value
    end
    network = torch.setmetatable(fields, torch.type(network))
  end
  network:apply(function(layer)
    local name = counterparts[torch.type(layer)]
    if (name or layer.asCudnn) and not (excluded and excluded(layer)) then
      torch.setmetatable(layer, name or torch.type(layer))
      layer.asCudnn = differs(torch.type(layer))
    end
  end)
  return network
end

return twins
