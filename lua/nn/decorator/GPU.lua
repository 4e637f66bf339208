-- nn.GPU(module, device [, outdevice])
-- Notes the device that a module was placed on. The module stays where its tensors are.
require('nn.Decorator')
local expected = require('nn.failure').expected

local GPU, parent = torch.class('nn.GPU', 'nn.Container')

function GPU:__init(module, device, outdevice)
  nn.Decorator.__init(self, module)
  self.device = type(device) == 'number' and device or expected(self, device, 'a device number')
  self.outdevice = outdevice or device
end

nn.Decorator.decorate(GPU)

function GPU:setDevice(device)
  self.device = device or self.device
  return self
end

-- In a file, the type and the device come before the fields.
function GPU:write(file)
  file:writeObject({ self._type, self.device })
  parent.write(self, file)
end

function GPU:read(file)
  file:readObject()
  parent.read(self, file)
end

function GPU:__tostring__()
  return ('%s(%d) @ %s'):format(torch.type(self), self.device, tostring(self.modules[1]))
end
