-- nn.Container()
-- The base of modules that hold others, in the list `modules`. It passes parameter and mode calls
-- on to them.
require('nn.Module')
local failure = require('nn.failure')
local support = require('nn.support')

local capture = failure.capture

local Container, parent = torch.class('nn.Container', 'nn.Module')

function Container:__init(...)
  parent.__init(self, ...)
  self.modules = {}
end

-- Adding nil does nothing, and programs rely on that.
function Container:add(module)
  if module ~= nil then
    failure.require_module(self, module)
  end
  self.modules[#self.modules + 1] = module
  return self
end

function Container:get(index)
  return self.modules[index]
end

function Container:size()
  return #self.modules
end

-- Calls module:method(...). If that fails, the error says that it was the module at `index`.
function Container:rethrowErrors(module, index, method, input, gradOutput, scale)
  local ok, result = xpcall(module[method], capture, module, input, gradOutput, scale)
  if not ok then
    local place = ('In %s module of %s'):format(index, torch.type(self))
    failure.rethrow(result, place, module, method, input, gradOutput)
  end
  return result
end

function Container:applyToModules(callback)
  for _, module in ipairs(self.modules) do
    callback(module)
  end
end

-- These two run in every training step, and LuaJIT cannot compile the making of a closure.
local function zero_gradients(module)
  module:zeroGradParameters()
end

function Container:zeroGradParameters()
  self:applyToModules(zero_gradients)
end

function Container:updateParameters(rate)
  local modules = self.modules
  for i = 1, #modules do
    modules[i]:updateParameters(rate)
  end
end

for _, mode in ipairs({ 'training', 'evaluate' }) do
  Container[mode] = function(self)
    self:applyToModules(function(module)
      module[mode](module)
    end)
    parent[mode](self)
  end
end

function Container:reset(stdv)
  self:applyToModules(function(module)
    module:reset(stdv)
  end)
end

function Container:share(other, ...)
  for i, module in ipairs(self.modules) do
    module:share(other.modules[i], ...)
  end
  return self
end

local function gather(list, value)
  if type(value) == 'table' then
    for i = 1, #value do
      gather(list, value[i])
    end
  else
    list[#list + 1] = value
  end
end

function Container:parameters()
  local parameters, gradients = {}, {}
  for _, module in ipairs(self.modules) do
    local theirs, theirGradients = module:parameters()
    gather(parameters, theirs)
    gather(gradients, theirGradients)
  end
  return parameters, gradients
end

function Container:clearState()
  support.release(self, 'output', 'gradInput')
  for _, module in pairs(self.modules or {}) do
    module:clearState()
  end
  return self
end
