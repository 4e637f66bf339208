-- nn.MapTable([module, shared])
-- Applies a clone of one module to each item of a table. The clones share their weights, biases and
-- gradients unless `shared` is false.
require('nn.Container')
local branches = require('nn.container.branches')
local raise = require('luatorch.errors').raise
local support = require('nn.support')

local MapTable, parent = torch.class('nn.MapTable', 'nn.Container')

function MapTable:__init(module, shared)
  parent.__init(self)
  self.shared = shared == nil or shared
  self.sharedparams = { 'weight', 'bias', 'gradWeight', 'gradBias' }
  self.output, self.gradInput = {}, {}
  self:add(module)
end

function MapTable:add(module)
  if self.module then
    raise('Single module required')
  end
  self.module, self.modules[1] = module, module
  return self
end

local function extend(self, count)
  local first = self.modules[1] or self.module or raise('nn.MapTable: it has no module yet')
  self.module, self.modules[1] = first, first
  for i = #self.modules + 1, count do
    self.modules[i] = first:clone(unpack(self.shared ~= false and self.sharedparams or {}))
  end
end

function MapTable:resize(count)
  extend(self, count)
  support.truncate(self.modules, math.max(count, 1))
end

function MapTable:updateOutput(input)
  support.require_table(self, input, 0)
  extend(self, #input)
  for i = 1, #input do
    self.output[i] = self:rethrowErrors(self.modules[i], i, 'updateOutput', input[i])
  end
  return support.truncate(self.output, #input)
end

branches.define_backward(MapTable, function(self, method, input, gradOutput, scale, wanted)
  extend(self, #input)
  for i = 1, #input do
    local gradient = self:rethrowErrors(self.modules[i], i, method, input[i], gradOutput[i], scale)
    if wanted then
      self.gradInput[i] = gradient
    end
  end
  support.truncate(self.gradInput, #input)
end)

-- Shared parameters must move once, not once per clone.
function MapTable:updateParameters(rate)
  if self.shared == false then
    parent.updateParameters(self, rate)
  elseif self.modules[1] then
    self.modules[1]:updateParameters(rate)
  end
end

-- Clones with parameters of their own are kept: dropping them would lose what they have learnt.
function MapTable:clearState()
  if self.shared ~= false then
    support.truncate(self.modules, 1)
  end
  return parent.clearState(self)
end

function MapTable:__tostring__()
  local body = self.module and '\n  ' .. support.indented(self.module, '        ') .. '\n' or ' '
  return torch.type(self) .. ' {' .. body .. '}'
end
