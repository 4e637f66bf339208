-- nn.NaN(module [, id])
-- Raises an error when a NaN comes out of the module, and says where it came from. The ids count
-- up from 1 by default.
require('nn.Decorator')
local raise = require('luatorch.errors').raise

local NaN, parent = torch.class('nn.NaN', 'nn.Decorator')

local count = 0

function NaN.newId()
  count = count + 1
  return count
end

function NaN:__init(module, id)
  parent.__init(self, module)
  self.id = id or NaN.newId()
end

function NaN:recursiveIsNaN(value)
  if type(value) == 'table' then
    for _, item in pairs(value) do
      if self:recursiveIsNaN(item) then
        return true
      end
    end
    return false
  end
  local sum = torch.isTensor(value) and value:sum() or value
  return sum ~= sum
end

local function refuse(self, value, name)
  if self:recursiveIsNaN(value) then
    raise('NaN found in %s of module :\n%s', name, tostring(self))
  end
end

function NaN:updateOutput(input)
  if self:recursiveIsNaN(parent.updateOutput(self, input)) then
    refuse(self, input, 'input')
    refuse(self, self:parameters(), 'parameters')
    refuse(self, self.output, 'output')
  end
  return self.output
end

function NaN:updateGradInput(input, gradOutput)
  if self:recursiveIsNaN(parent.updateGradInput(self, input, gradOutput)) then
    refuse(self, gradOutput, 'gradOutput')
    refuse(self, self.gradInput, 'gradInput')
  end
  return self.gradInput
end

function NaN:accGradParameters(input, gradOutput, scale)
  parent.accGradParameters(self, input, gradOutput, scale)
  refuse(self, select(2, self:parameters()), 'gradParameters')
end

function NaN:__tostring__()
  return ('%s(%s) @ %s'):format(torch.type(self), self.id, tostring(self.modules[1]))
end
