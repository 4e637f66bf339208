-- nn.DontCast(module [, castin, castout, moduleType])
-- Keeps a module's type when the network's changes. `castin` converts the input to the module's
-- type, and `castout`, by default the same, converts its output to the network's.
require('nn.Decorator')
local nested = require('nn.nested')
local raise = require('luatorch.errors').raise

local DontCast, parent = torch.class('nn.DontCast', 'nn.Decorator')

-- The tensor type of a value, or of the first tensor in it.
local function type_of(value)
  while type(value) == 'table' do
    value = select(2, next(value))
  end
  return torch.isTensor(value) and torch.type(value) or nil
end

function DontCast:__init(module, castin, castout, moduleType)
  parent.__init(self, module)
  if castout == nil then
    castout = castin
  end
  self.castin, self.castout, self.moduleType = castin, castout, moduleType
  if (castin or castout) and not moduleType then
    self.moduleType = type_of(module.output)
      or type_of(module:parameters() or {})
      or raise(
        'nn.DontCast: %s has no tensor to tell its type by, so give that',
        torch.type(module)
      )
  end
end

-- The input and gradOutput as the module gets them.
local function inner(self, input, gradOutput)
  return self.castin and self._input or input, self.castout and self._gradOutput or gradOutput
end

function DontCast:updateOutput(input)
  self._input = self.castin and nested.copy(self._input, input, self.moduleType) or nil
  local output = self.modules[1]:updateOutput((inner(self, input)))
  local outer = self.castout and (type_of(self.output) or self._type)
  self.output = outer and nested.copy(self.output, output, outer) or output
  return self.output
end

function DontCast:updateGradInput(input, gradOutput)
  self._gradOutput = self.castout and nested.copy(self._gradOutput, gradOutput, self.moduleType)
    or nil
  local gradient = self.modules[1]:updateGradInput(inner(self, input, gradOutput))
  self.gradInput = self.castin and nested.copy(self.gradInput, gradient, type_of(input)) or gradient
  return self.gradInput
end

for _, method in ipairs({ 'accGradParameters', 'accUpdateGradParameters' }) do
  DontCast[method] = function(self, input, gradOutput, scale)
    input, gradOutput = inner(self, input, gradOutput)
    parent[method](self, input, gradOutput, scale)
  end
end

function DontCast:type(name, cache)
  if not name then
    return self._type
  end
  self.output = self.castout and nn.utils.recursiveType(self.output, name, cache) or self.output
  self.gradInput = self.castin and nn.utils.recursiveType(self.gradInput, name, cache)
    or self.gradInput
  self._type = name
  return self
end

function DontCast:clearState()
  self._input, self._gradOutput = nil, nil
  return parent.clearState(self)
end
