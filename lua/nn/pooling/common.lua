-- What the pooling layers share.
local failure = require('nn.failure')
local indices_for = require('nn.indices')
local planes = require('nn.planes')
local raise = require('luatorch.errors').raise

local common = {}

-- Gives a class `empty`, an older name of clearState.
function common.add_empty(class)
  function class:empty()
    self:clearState()
  end
end

-- Gives a class the methods that choose how the output size is rounded.
function common.add_rounding(class)
  function class:ceil()
    self.ceil_mode = true
    return self
  end

  function class:floor()
    self.ceil_mode = false
    return self
  end
end

-- Gives a class that keeps `indices` its clearState.
function common.add_clearing(class)
  function class:clearState()
    nn.utils.clear(self, 'indices')
    return nn.Module.clearState(self)
  end

  common.add_empty(class)
end

-- `type` converts the indices with the other tensors, and old models have none.
function common.prepare_indices(module, input)
  module.indices = indices_for(input, module.indices)
end

function common.indices(module)
  local indices = module.indices
  if not indices then
    failure.expected(module, indices, 'the indices of a forward pass')
  end
  return indices
end

-- Prepares max pooling on images: supplies what old models lack, and notes the size for unpooling.
function common.prepare_spatial(module, input)
  local dim = planes.feature_dim(module, input, 2)
  common.prepare_indices(module, input)
  module.padW, module.padH = module.padW or 0, module.padH or 0
  module.ceil_mode = module.ceil_mode or false
  module.iheight, module.iwidth = input:size(dim + 1), input:size(dim + 2)
end

-- The same on volumes.
function common.prepare_volumetric(module, input)
  local dim = planes.feature_dim(module, input, 3)
  common.prepare_indices(module, input)
  module.padT, module.padW, module.padH = module.padT or 0, module.padW or 0, module.padH or 0
  module.ceil_mode = module.ceil_mode or false
  module.itime = input:size(dim + 1)
  module.iheight, module.iwidth = input:size(dim + 2), input:size(dim + 3)
end

-- Gives a class its printed form: kernel, stride, and the padding and dilation that it has.
function common.add_printing(class, axes)
  function class:__tostring__()
    local parts = { planes.join(self, axes, 'k', 'x'), planes.join(self, axes, 'd') }
    if planes.differs(self, axes, 'pad', 0) then
      parts[#parts + 1] = planes.join(self, axes, 'pad')
    end
    if self.dilationW then
      parts[#parts + 1] = planes.join(self, axes, 'dilation')
    end
    return ('%s(%s)'):format(torch.type(self), table.concat(parts, ', '))
  end
end

-- Gives an unpooling class its constructor, for the pooling class `name`, and its printed form.
function common.add_unpooling(class, name, axes)
  function class:__init(pooling)
    nn.Module.__init(self)
    if torch.type(pooling) ~= name then
      failure.expected(self, pooling, 'a %s module', name)
    end
    if planes.join(pooling, axes, 'k') ~= planes.join(pooling, axes, 'd') then
      raise("The size of pooling module's kernel must be equal to its stride: %s", pooling)
    end
    self.pooling = pooling
  end

  function class:__tostring__()
    return ('%s associated to %s'):format(torch.type(self), self.pooling)
  end

  common.add_empty(class)
end

-- Gives an unpooling layer the indices and sizes of its pooling layer's last forward pass.
function common.follow_pooling(module)
  module:setParams()
  if not module.owidth then
    raise('%s: its pooling layer has not run yet', torch.type(module))
  end
end

return common
