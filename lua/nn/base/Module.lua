-- nn.Module()
-- The base of every layer. A subclass defines updateOutput and updateGradInput, and
-- accGradParameters if it has a `weight` or a `bias`. Results are kept in `output` and `gradInput`,
-- which the next call overwrites.
local learnt = require('nn.learnt')
local object = require('nn.base.object')
local raise = require('luatorch.errors').raise
local state = require('nn.state')

local Module = torch.class('nn.Module')

function Module:__init()
  self.gradInput = torch.Tensor()
  self.output = torch.Tensor()
  self._type = self.output:type()
end

function Module:updateOutput()
  return self.output
end

function Module:updateGradInput()
  return self.gradInput
end

function Module:accGradParameters() end

function Module:reset() end

function Module:forward(input)
  return self:updateOutput(input)
end

function Module:backward(input, gradOutput, scale)
  self:updateGradInput(input, gradOutput)
  self:accGradParameters(input, gradOutput, scale or 1)
  return self.gradInput
end

function Module:backwardUpdate(input, gradOutput, rate)
  self:updateGradInput(input, gradOutput)
  self:accUpdateGradParameters(input, gradOutput, rate)
  return self.gradInput
end

function Module:__call__(input, gradOutput)
  self:forward(input)
  if not gradOutput then
    return self.output
  end
  self:backward(input, gradOutput)
  return self.output, self.gradInput
end

-- Parameters

Module.parameters = learnt.lists

function Module:zeroGradParameters()
  local _, gradients = self:parameters()
  for i = 1, gradients and #gradients or 0 do
    gradients[i]:zero()
  end
end

function Module:updateParameters(rate)
  local parameters, gradients = self:parameters()
  for i = 1, parameters and #parameters or 0 do
    parameters[i]:add(-rate, gradients[i])
  end
end

function Module:accUpdateGradParameters(input, gradOutput, rate)
  if self.shared then
    self:sharedAccUpdateGradParameters(input, gradOutput, rate)
  else
    self:defaultAccUpdateGradParameters(input, gradOutput, rate)
  end
end

-- Accumulates straight into the parameters, which is right if no gradient depends on them.
function Module:defaultAccUpdateGradParameters(input, gradOutput, rate)
  local gradWeight, gradBias = self.gradWeight, self.gradBias
  self.gradWeight, self.gradBias = self.weight, self.bias
  local ok, problem = pcall(self.accGradParameters, self, input, gradOutput, -rate)
  self.gradWeight, self.gradBias = gradWeight, gradBias
  if not ok then
    error(problem, 0)
  end
end

function Module:sharedAccUpdateGradParameters(input, gradOutput, rate)
  if self:parameters() then
    self:zeroGradParameters()
    self:accGradParameters(input, gradOutput, 1)
    self:updateParameters(rate)
  end
end

Module.flatten = require('nn.flatten')

-- Moves all parameters into one vector, and all their gradients into another.
function Module:getParameters()
  local parameters, gradients = self:parameters()
  local flat, flatGradients = Module.flatten(parameters), Module.flatten(gradients)
  if flat:nElement() ~= flatGradients:nElement() then
    raise(
      'check that you are sharing parameters and gradParameters (there are %d and %d)',
      flat:nElement(),
      flatGradients:nElement()
    )
  end
  for i, parameter in ipairs(parameters or {}) do
    if not gradients[i] or parameter:storageOffset() ~= gradients[i]:storageOffset() then
      raise('misaligned parameter at %d', i)
    end
  end
  return flat, flatGradients
end

Module.namedParameters = state.namedParameters
Module.stateDict = state.stateDict
Module.loadStateDict = state.loadStateDict

-- Copies and conversions

-- Makes the tensors of these names views of those of `other`.
function Module:share(other, ...)
  for _, name in ipairs({ ... }) do
    if self[name] ~= nil then
      if not torch.isTensor(other[name]) then
        raise('share: %s has no tensor named %s', torch.type(other), name)
      end
      self[name]:set(other[name])
      self.shared, other.shared = true, true
    end
  end
  return self
end

-- A deep copy, which shares the tensors of these names with the original.
function Module:clone(...)
  local copy = object.copy(self)
  if select('#', ...) > 0 then
    copy:share(self, ...)
  end
  return copy
end

function Module:type(name, cache)
  if not name then
    return self._type
  end
  object.convert(self, name, cache)._type = name
  return self
end

object.add_casts(Module, 'Float', 'Double', 'Cuda')

function Module:write(file)
  local fields = {}
  for key, value in pairs(self) do
    fields[key] = value
  end
  file:writeObject(fields)
end

function Module:read(file)
  for key, value in pairs(file:readObject()) do
    self[key] = value
  end
end

function Module:clearState()
  return nn.utils.clear(self, 'output', 'gradInput')
end

function Module:training()
  self.train = true
end

function Module:evaluate()
  self.train = false
end

-- Walks over a network. Any module with a list `modules` counts as a container.

function Module:apply(callback)
  callback(self)
  for _, module in ipairs(self.modules or {}) do
    module:apply(callback)
  end
end

-- Puts callback(module) in the place of each module, and returns that of this one.
function Module:replace(callback)
  local replacement = callback(self)
  for i, module in ipairs(self.modules or {}) do
    self.modules[i] = module:replace(callback)
  end
  return replacement
end

local function append(list, items)
  for _, item in ipairs(items) do
    list[#list + 1] = item
  end
end

function Module:listModules()
  local list = { self }
  for _, module in ipairs(self.modules or {}) do
    append(list, module:listModules())
  end
  return list
end

-- The modules of exactly this class, and the container of each.
function Module:findModules(name, container)
  local found, containers = {}, {}
  if torch.typename(self) == name then
    found[1], containers[1] = self, container or self
  end
  for _, module in ipairs(self.modules or {}) do
    local more, theirs = module:findModules(name, self)
    append(found, more)
    append(containers, theirs)
  end
  return found, containers
end
