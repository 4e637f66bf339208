-- Fractional max pooling, in 2D and 3D. The first of a layer's axes is its input's last dimension.
local common = require('nn.pooling.common')
local failure = require('nn.failure')
local planes = require('nn.planes')
local raise = require('luatorch.errors').raise

local fractional = {}

local function configure(self, axes, ...)
  local by_size = (tonumber((select(#axes + 1, ...))) or 1) >= 1
  for i, axis in ipairs(axes) do
    local pool, target = select(i, ...), select(#axes + i, ...)
    planes.set(
      self,
      ('poolSize%s %s%s'):format(axis, by_size and 'out' or 'ratio', axis),
      pool,
      target
    )
    if pool < 2 then
      raise('%s: poolSize%s must be at least 2, got %s', torch.type(self), axis, pool)
    elseif target <= 0 or (target >= 1) ~= by_size then
      failure.expected(self, target, 'output sizes from 1, or else ratios between 0 and 1')
    end
  end
end

-- The kernels' numbers, the output sizes and then the pool sizes, followed by the indices.
local function arguments(self, axes, input, samples)
  local list = { self:getOutputSizes_(input) }
  for _, axis in ipairs(axes) do
    list[#list + 1] = self['poolSize' .. axis]
  end
  list[#list + 1] = common.indices(self)
  list[#list + 1] = samples
  return unpack(list)
end

function fractional.define(name, axes)
  local class, parent = torch.class('nn.' .. name, 'nn.Module')

  function class:__init(...)
    parent.__init(self)
    configure(self, axes, ...)
    self.newRandomPool = false -- despite its name, true while the regions are fixed
  end

  function class:fixPoolingRegions(fixed)
    self.newRandomPool = fixed == nil or fixed
    return self
  end

  function class:getBufferSize_(input)
    local dim = planes.feature_dim(self, input, #axes)
    return torch.LongStorage({ dim == 2 and input:size(1) or 1, input:size(dim), #axes })
  end

  function class:initSampleBuffer_(input)
    local sizes = self:getBufferSize_(input)
    self.randomSamples = self.randomSamples or input.new()
    if not (self.newRandomPool and self.randomSamples:isSize(sizes)) then
      self.randomSamples:resize(sizes):uniform()
    end
  end

  function class:getOutputSizes_(input)
    local last, sizes = planes.feature_dim(self, input, #axes) + #axes, {}
    for i, axis in ipairs(axes) do
      local ratio = self['ratio' .. axis]
      sizes[i] = ratio and math.floor(ratio * input:size(last + 1 - i)) or self['out' .. axis]
    end
    return unpack(sizes)
  end

  planes.delegate(class, name, function(self, input)
    return arguments(self, axes, input, self.randomSamples)
  end, function(self, input)
    common.prepare_indices(self, input)
    self:initSampleBuffer_(input)
  end)

  function class:clearState()
    self.indices, self.randomSamples = nil, nil
    return parent.clearState(self)
  end

  function class:__tostring__()
    local sizes = self.outW and planes.join(self, axes, 'out', 'x') or ('0x'):rep(#axes):sub(1, -2)
    return ('%s(%s, %s)'):format(torch.type(self), sizes, planes.join(self, axes, 'poolSize'))
  end

  common.add_empty(class)
end

return fractional
