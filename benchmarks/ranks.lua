-- usage: mpiexec -n N th ranks.lua     prints the median seconds of a ResNet-20 step on 64 images in all
require('nn')
require('optim')

local dist = torch.distributed
dist.init_process_group()
torch.setdefaulttensortype('torch.FloatTensor')
torch.manualSeed(1)

local net, criterion =
  nn.DistributedDataParallel(paths.dofile('resnet20.lua')), nn.CrossEntropyCriterion()
local parameters, gradients = net:getParameters()
local share = 64 / dist.get_world_size()
local input, target = torch.randn(share, 3, 32, 32), torch.Tensor(share):random(10)

local function loss_and_gradients()
  gradients:zero()
  local loss = criterion:forward(net:forward(input), target)
  net:backward(input, criterion:backward(net.output, target))
  return loss, gradients
end

local config, times = { learningRate = 1e-3, momentum = 0.9 }, torch.Tensor(21)
for step = 1, times:size(1) do
  local timer = torch.Timer()
  optim.sgd(loss_and_gradients, parameters, config)
  times[step] = timer:time().real
end
if dist.get_rank() == 0 then
  io.write(times:median()[1])
end
