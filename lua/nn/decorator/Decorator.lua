-- nn.Decorator(module)
-- The base of containers that wrap one module and pass every call on to it.
require('nn.Container')
local expected = require('nn.failure').expected

local Decorator, parent = torch.class('nn.Decorator', 'nn.Container')

function Decorator:__init(module)
  parent.__init(self)
  self.modules[1] = torch.isTypeOf(module, 'nn.Module') and module
    or expected(self, module, 'a module')
end

local forwarding = {}

function forwarding:updateOutput(input)
  self.output = self.modules[1]:updateOutput(input)
  return self.output
end

function forwarding:updateGradInput(input, gradOutput)
  self.gradInput = self.modules[1]:updateGradInput(input, gradOutput)
  return self.gradInput
end

for _, method in ipairs({
  'accGradParameters',
  'accUpdateGradParameters',
  'sharedAccUpdateGradParameters',
}) do
  forwarding[method] = function(self, input, gradOutput, scale)
    local module = self.modules[1]
    module[method](module, input, gradOutput, scale)
  end
end

function forwarding:__tostring__()
  return torch.type(self) .. ' @ ' .. tostring(self.modules[1])
end

-- Gives these methods to a class that has another parent.
function Decorator.decorate(class)
  for name, method in pairs(forwarding) do
    class[name] = method
  end
end

Decorator.decorate(Decorator)
