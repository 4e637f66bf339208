-- nn.Decorator(module)
-- The base of containers that wrap one module and pass every call on to it.
require('nn.Container')
local delegation = require('nn.delegation')
local expected = require('nn.failure').expected

local Decorator, parent = torch.class('nn.Decorator', 'nn.Container')

function Decorator:__init(module)
  parent.__init(self)
  self.modules[1] = torch.isTypeOf(module, 'nn.Module') and module
    or expected(self, module, 'a module')
end

local function wrapped(self)
  return self.modules[1]
end

local function title(self)
  return ('%s @ %s'):format(torch.type(self), tostring(wrapped(self)))
end

-- Gives a decorator's methods to a class, which may have another parent.
function Decorator.decorate(class)
  delegation.pass_on(class, wrapped, 'updateOutput', 'updateGradInput', 'accGradParameters')
  delegation.pass_on(class, wrapped, 'accUpdateGradParameters', 'sharedAccUpdateGradParameters')
  class.__tostring__ = title
end

Decorator.decorate(Decorator)
