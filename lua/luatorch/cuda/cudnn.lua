-- The cudnn package on the CPU. Each layer is a subclass of its nn twin, with cudnn's arguments.
require('cunn')
local layers = require('torch.t7.layers')
local planes = require('nn.planes')
local raise = require('luatorch.errors').raise

_G.cudnn = { version = 5105, benchmark = false, fastest = false, verbose = false }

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
  layer:reset()
end

-- A constructor whose argument after the twin's `count` is the number of groups. Unlike nn's, each
-- of the paddings, which are the arguments from `first` to `last`, defaults to 0.
local function convolution(count, first, last)
  return function(self, init, ...)
    local arguments = { ... }
    for i = first, last do
      arguments[i] = arguments[i] or 0
    end
    init(self, unpack(arguments, 1, count))
    set_groups(self, arguments[count + 1])
  end
end

-- name -> function(self, the twin's constructor, ...), where the arguments differ.
local CONSTRUCTORS = {
  SpatialConvolution = convolution(8, 7, 8),
  SpatialDilatedConvolution = convolution(10, 7, 8),
  SpatialFullConvolution = convolution(10, 7, 8),
  VolumetricConvolution = convolution(11, 9, 11),
}

function CONSTRUCTORS.SpatialAveragePooling(self, init, kW, kH, dW, dH, padW, padH)
  init(self, kW, kH, dW or kW, dH or kH, padW, padH)
end

function CONSTRUCTORS.VolumetricAveragePooling(self, init, kT, kW, kH, dT, dW, dH, padT, padW, padH)
  init(self, kT, kW, kH, dT, dW, dH)
  self.padT, self.padW, self.padH = padT, padW, padH
end

function CONSTRUCTORS.TemporalConvolution(self, init, inputs, outputs, kW, dW, padding)
  init(self, inputs, outputs, kW, dW)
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

local function define(name, twin)
  local Layer, parent = torch.class('cudnn.' .. name, twin)
  local construct = CONSTRUCTORS[name] or pass_through
  Layer.__version, Layer.__cpuName = rawget(parent, '__version'), twin

  function Layer:__init(...)
    construct(self, parent.__init, ...)
    self.asCudnn = (layers['cudnn.' .. name].defaults or {}).asCudnn
  end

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

require('luatorch.cuda.pixelwise')

for name, constructor in pairs(require('nn.recurrent.cudnn')) do
  cudnn[name] = constructor
end

-- cudnn.convert(network, cudnn or nn [, excluded])
-- Changes each layer to its counterpart in that package, in place, unless excluded(layer) is true.
function cudnn.convert(network, package, excluded)
  local counterparts = package == cudnn and to_cudnn
    or package == nn and to_nn
    or raise('cudnn.convert: expected the package cudnn or nn, got %s', torch.type(package))
  if torch.isTypeOf(network, 'nn.Criterion') then
    return network -- scripts pass theirs too, and none has a counterpart
  end
  network:apply(function(layer)
    local name = counterparts[torch.type(layer)]
    if name and not (excluded and excluded(layer)) then
      torch.setmetatable(layer, name)
    end
  end)
  return network
end

return cudnn
