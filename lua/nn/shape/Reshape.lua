-- nn.Reshape(sizes... [, batchMode])
-- The input under these sizes. Its first dimension is kept as a batch if `batchMode` is true; by
-- default, also if that dimension is 1 or the element counts differ.
require('nn.Module')
local support = require('nn.support')

local Reshape, parent = torch.class('nn.Reshape', 'nn.Module')

local function product(sizes)
  local count = 1
  for d = 1, sizes:size() do
    count = count * sizes[d]
  end
  return count
end

function Reshape:__init(...)
  parent.__init(self)
  local arguments = { ... }
  if type(arguments[#arguments]) == 'boolean' then
    self.batchMode = table.remove(arguments)
  end
  self.size = support.sizes(unpack(arguments))
  -- Torch7 expects this in a saved model.
  self.batchsize = torch.LongStorage({ 0, unpack(self.size:totable()) })
  self.nelement = product(self.size)
end

function Reshape:updateOutput(input)
  support.require_tensor(self, input)
  local batched = self.batchMode
  if batched == nil then
    batched = input:nElement() ~= (self.nelement or product(self.size)) or input:size(1) == 1
  end
  local sizes = batched and support.batched(input:size(1), self.size) or self.size
  return self.output:view(input:contiguous(), sizes)
end

function Reshape:updateGradInput(input, gradOutput)
  return self.gradInput and self.gradInput:viewAs(gradOutput:contiguous(), input)
end

function Reshape:__tostring__()
  return ('%s(%s)'):format(torch.type(self), table.concat(self.size:totable(), 'x'))
end
