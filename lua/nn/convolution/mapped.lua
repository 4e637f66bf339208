-- Convolution, plain and full, over a table of connections (see nn.tables).
local failure = require('nn.failure')
local parameters = require('nn.convolution.parameters')
local planes = require('nn.planes')

local mapped = {}

local function arguments(m, ...)
  return m.connTable, m.nInputPlane, m.nOutputPlane, m.dW, m.dH, ...
end

-- Draws each kernel and bias within 1 / sqrt(the number of taps that reach its output plane).
local function reset_by_fan_in(self)
  local targets, counts = self.connTable:select(2, 2), {}
  for c = 1, targets:size(1) do
    counts[targets[c]] = (counts[targets[c]] or 0) + 1
  end
  local function bound(plane)
    return 1 / math.sqrt(self.kW * self.kH * (counts[plane] or 1))
  end
  for c = 1, targets:size(1) do
    self.weight[c]:uniform(-bound(targets[c]), bound(targets[c]))
  end
  for plane = 1, self.bias:size(1) do
    self.bias[plane] = torch.uniform(-bound(plane), bound(plane))
  end
end

-- Defines and returns the class nn.<name>.
function mapped.define(name)
  local class, parent = torch.class('nn.' .. name, 'nn.Module')

  function class:__init(connections, kW, kH, dW, dH)
    parent.__init(self)
    if not torch.isTensor(connections) or connections:dim() ~= 2 or connections:size(2) ~= 2 then
      failure.expected(self, connections, 'a table of connections: a tensor with two columns')
    end
    planes.set(self, 'kW kH dW dH', kW, kH, dW or 1, dH or 1)
    self.connTable = connections
    self.nInputPlane = connections:select(2, 1):max()
    self.nOutputPlane = connections:select(2, 2):max()
    parameters.create(self, { connections:size(1), kH, kW }, { self.nOutputPlane })
  end

  function class:reset(stdv)
    if stdv then
      parameters.reset(self, stdv)
    else
      reset_by_fan_in(self)
    end
  end

  planes.delegate(class, name, function(self)
    return self.weight, self.bias or nil, arguments(self)
  end)

  function class:accGradParameters(input, gradOutput, scale)
    local kernel = planes.backward_kernels(self, input, gradOutput)[name .. '_accGradParameters']
    kernel(input, gradOutput, self.gradWeight, self.gradBias or nil, arguments(self, scale or 1))
  end

  return class
end

return mapped
