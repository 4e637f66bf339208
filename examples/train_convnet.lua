-- Trains a LeNet on handwritten digits, or on any data set in MNIST's format. Plain Torch7 Lua.
require('nn')
require('optim')
local idx = paths.dofile('idx.lua')

local cmd = torch.CmdLine()
cmd:text('Trains a convolutional network, and prints its accuracy on the test images.')
cmd:option(
  '-data',
  '',
  'a folder of MNIST-format idx files (default: the digits beside this script)'
)
cmd:option('-epochs', 8, 'passes over the training images')
cmd:option('-batch', 64, 'images per step')
cmd:option('-rate', 0.002, 'learning rate of the first epoch')
cmd:option('-seed', 1, 'random seed')
cmd:option('-save', 'convnet.t7', 'where to save the model')
local options = cmd:parse(arg)
assert(options.epochs >= 1 and options.batch >= 1, '-epochs and -batch must be at least 1')

torch.setdefaulttensortype('torch.FloatTensor')
torch.manualSeed(options.seed)

local folder = options.data ~= '' and options.data or paths.thisfile('data/digits')

local function load_set(prefix)
  local images = idx.read(folder, prefix .. '-images-idx3-ubyte', 3)
  local labels = idx.read(folder, prefix .. '-labels-idx1-ubyte', 1):long():add(1)
  local count = images:size(1)
  if count ~= labels:size(1) then
    error(('the %s files have %d images, but %d labels'):format(prefix, count, labels:size(1)), 0)
  end
  return {
    images = images:view(count, 1, images:size(2), -1):float(),
    labels = labels,
    count = count,
  }
end

local train, test = load_set('train'), load_set('t10k')
local mean, deviation = train.images:mean(), train.images:std()
train.images:add(-mean):div(deviation)
test.images:add(-mean):div(deviation)

local features = 32 * math.floor(train.images:size(3) / 4) * math.floor(train.images:size(4) / 4)
local net = nn.Sequential()
net:add(nn.SpatialConvolution(1, 16, 5, 5, 1, 1, 2, 2))
net:add(nn.ReLU(true))
net:add(nn.SpatialMaxPooling(2, 2))
net:add(nn.SpatialConvolution(16, 32, 5, 5, 1, 1, 2, 2))
net:add(nn.ReLU(true))
net:add(nn.SpatialMaxPooling(2, 2))
net:add(nn.View(-1):setNumInputDims(3))
net:add(nn.Linear(features, 128))
net:add(nn.ReLU(true))
net:add(nn.Linear(128, train.labels:max()))

local criterion = nn.CrossEntropyCriterion()
local parameters, gradients = net:getParameters()
local inputs, targets = torch.Tensor(), torch.LongTensor()
local optimiser = {}

local function loss_and_gradients()
  gradients:zero()
  local loss = criterion:forward(net:forward(inputs), targets)
  net:backward(inputs, criterion:backward(net.output, targets))
  return loss, gradients
end

local function train_epoch()
  net:training()
  local order, total = torch.randperm(train.count):long(), 0
  for first = 1, train.count, options.batch do
    local size = math.min(options.batch, train.count - first + 1)
    local chosen = order:narrow(1, first, size)
    inputs:index(train.images, 1, chosen)
    targets:index(train.labels, 1, chosen)
    local _, losses = optim.adam(loss_and_gradients, parameters, optimiser)
    total = total + losses[1] * size
    xlua.progress(first + size - 1, train.count)
  end
  return total / train.count
end

local function test_accuracy()
  net:evaluate()
  local correct = 0
  for first = 1, test.count, options.batch do
    local size = math.min(options.batch, test.count - first + 1)
    local _, guesses = net:forward(test.images:narrow(1, first, size)):max(2)
    correct = correct + guesses:eq(test.labels:narrow(1, first, size)):sum()
  end
  return correct / test.count
end

for epoch = 1, options.epochs do
  optimiser.learningRate = options.rate * (1 - (epoch - 1) / options.epochs)
  io.write(('epoch %d: training loss %.4f\n'):format(epoch, train_epoch()))
end

local accuracy = test_accuracy()
torch.save(options.save, { net = net:clearState(), mean = mean, deviation = deviation })
io.write(('saved the model as %s\n'):format(options.save))
io.write(('test accuracy: %.4f\n'):format(accuracy))
