-- Trains one network on several processes:  mpiexec -n 2 th examples/train_distributed.lua
-- Rank 0 saves a checkpoint after each epoch, and a job that is started again goes on from there.
-- The result does not depend on the number of ranks, and plain `th` runs it as one.
require('nn')
require('optim')
local idx = paths.dofile('idx.lua')

local cmd = torch.CmdLine()
cmd:text('Trains a network on handwritten digits, on all ranks of an MPI job.')
cmd:option('-epochs', 8, 'passes over the training images')
cmd:option('-batch', 64, 'images per step, over all ranks')
cmd:option('-checkpoint', 'checkpoint.t7', 'the file to save to and resume from')
local options = cmd:parse(arg)

local dist = torch.distributed
dist.init_process_group()
local rank, ranks = dist.get_rank(), dist.get_world_size()
local share = options.batch / ranks
assert(share >= 1 and share % 1 == 0, '-batch must be a multiple of the number of ranks')

local function say(format, ...)
  if rank == 0 then
    io.write(format:format(...), '\n')
    io.flush()
  end
end

torch.setdefaulttensortype('torch.FloatTensor')
torch.manualSeed(1)

local folder = paths.thisfile('data/digits')
local images = idx.read(folder, 'train-images-idx3-ubyte', 3):float()
local labels = idx.read(folder, 'train-labels-idx1-ubyte', 1):long():add(1)
images = images:div(images:max()):view(images:size(1), -1)
local steps = math.floor(images:size(1) / options.batch)
assert(steps >= 1, '-batch is larger than the data set')

local model =
  nn.Sequential():add(nn.Linear(images:size(2), 64)):add(nn.ReLU()):add(nn.Linear(64, 10))
local progress = { epoch = 0, optimiser = { learningRate = 0.1, momentum = 0.9, dampening = 0 } }

-- Every rank needs the optimiser's state, so on several machines the file must be on a shared disk.
if paths.filep(options.checkpoint) then
  progress = torch.load(options.checkpoint)
  model:loadStateDict(progress.state)
  say('resuming after epoch %d', progress.epoch)
end

local net, criterion = nn.DistributedDataParallel(model), nn.CrossEntropyCriterion()
local parameters, gradients = net:getParameters()
local sampler = dist.DistributedSampler(images:size(1))
local inputs, targets = torch.Tensor(), torch.LongTensor()

local function loss_and_gradients()
  gradients:zero()
  local loss = criterion:forward(net:forward(inputs), targets)
  net:backward(inputs, criterion:backward(net.output, targets))
  return loss, gradients
end

for epoch = progress.epoch + 1, options.epochs do
  local order, loss = sampler:set_epoch(epoch):indices(), torch.zeros(1)
  for step = 1, steps do
    local chosen = order:narrow(1, (step - 1) * share + 1, share)
    inputs:index(images, 1, chosen)
    targets:index(labels, 1, chosen)
    local _, losses = optim.sgd(loss_and_gradients, parameters, progress.optimiser)
    loss:add(losses[1] / steps)
  end
  say('epoch %d: training loss %.4f', epoch, dist.all_reduce(loss, 'avg')[1])
  if rank == 0 then
    progress.epoch, progress.state = epoch, model:stateDict()
    torch.save(options.checkpoint, progress) -- the old file stays until the new one is whole
  end
  dist.barrier()
end
