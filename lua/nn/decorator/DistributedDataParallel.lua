-- nn.DistributedDataParallel(module [, bucketMegabytes])
-- Trains one model on all ranks of torch.distributed. It starts from rank 0's parameters and running
-- statistics. Each `backward` then averages the gradients, and copies rank 0's statistics again.
require('nn.Decorator')

local DistributedDataParallel, parent = torch.class('nn.DistributedDataParallel', 'nn.Decorator')

DistributedDataParallel._childKey = 'module'

local imported

local function python()
  imported = imported or require('luatorch.bridge.host').import('distributed')
  return imported
end

function DistributedDataParallel:__init(module, bucketMegabytes)
  parent.__init(self, module)
  self.bucketMegabytes = bucketMegabytes
  local state, keys = module:stateDict()
  local tensors = {}
  for i, key in ipairs(keys) do
    tensors[i] = state[key]
  end
  python().start(bucketMegabytes, keys, tensors)
  -- A count of batches is only a copy in the state.
  module:loadStateDict(state)
end

local function synchronize(self, averaged)
  if self.syncGradients == false then
    return
  end
  local statistics = {}
  for _, layer in ipairs(self:listModules()) do
    if layer.running_mean and layer.running_var then
      statistics[#statistics + 1] = layer.running_mean
      statistics[#statistics + 1] = layer.running_var
    end
  end
  python().synchronize(self.bucketMegabytes, averaged, statistics)
end

function DistributedDataParallel:backward(input, gradOutput, scale)
  self.gradInput = self.modules[1]:backward(input, gradOutput, scale)
  synchronize(self, select(2, self:parameters()))
  return self.gradInput
end

function DistributedDataParallel:accGradParameters(input, gradOutput, scale)
  parent.accGradParameters(self, input, gradOutput, scale)
  synchronize(self, select(2, self:parameters()))
end

-- The parameters were alike before, so their average has taken a step with the average gradient.
for _, method in ipairs({ 'accUpdateGradParameters', 'sharedAccUpdateGradParameters' }) do
  DistributedDataParallel[method] = function(self, input, gradOutput, rate)
    parent[method](self, input, gradOutput, rate)
    synchronize(self, (self:parameters()))
  end
end
