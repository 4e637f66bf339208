-- nn.Reshape(sizes... [, batchMode])
-- The input under these sizes. Its first dimension is kept as a batch if `batchMode` is true; by
-- default, also if that dimension is 1 or the element counts differ.
require('nn.Module')
local support = require('nn.support')

local Reshape, parent = torch.class('nn.Reshape', 'nn.Module')

function Reshape:__init(...)
  parent.__init(self)
  local arguments = { ... }
  if type(arguments[#arguments]) == 'boolean' then
    self.batchMode = table.remove(arguments)
  end
  self.size = support.sizes(unpack(arguments))
  self.batchsize = torch.LongStorage({ 0, unpack(self.size:totable()) })
  self.nelement = 1
  for d = 1, self.size:size() do
    self.nelement = self.nelement * self.size[d]
  end
end

function Reshape:updateOutput(input)
  support.require_tensor(self, input)
  local batched = self.batchMode
  if batched == nil then
    batched = input:nElement() ~= self.nelement or input:size(1) == 1
  end
  self.batchsize[1] = input:size(1)
  return self.output:view(input:contiguous(), batched and self.batchsize or self.size)
end

function Reshape:updateGradInput(input, gradOutput)
  return self.gradInput and self.gradInput:viewAs(gradOutput:contiguous(), input)
end

function Reshape:__tostring__()
  return ('%s(%s)'):format(torch.type(self), table.concat(self.size:totable(), 'x'))
end
