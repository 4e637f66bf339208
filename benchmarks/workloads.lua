-- Speed workloads in plain Torch7 Lua. Runs under any `th`.
-- usage: th workloads.lua NAME...      see timing.lua
-- BATCH_SCALE multiplies the batch of the image and MLP training workloads.
require('nn')
require('nngraph')
require('optim')

local scale = tonumber(os.getenv('BATCH_SCALE')) or 1

local setups = {}
local function workload(name, setup)
  setups[name] = setup
end

local function trainer(net, input, classes, method)
  local target = torch.Tensor(input:size(1)):random(classes)
  local criterion = nn.CrossEntropyCriterion()
  local params, grads = net:getParameters()
  local config = { learningRate = 1e-3, momentum = 0.9 }
  local function closure()
    grads:zero()
    local loss = criterion:forward(net:forward(input), target)
    net:backward(input, criterion:backward(net.output, target))
    return loss, grads
  end
  return function()
    return select(2, (method or optim.sgd)(closure, params, config))[1]
  end
end

workload('train_mlp', function()
  local net = nn.Sequential()
    :add(nn.Linear(784, 256))
    :add(nn.ReLU())
    :add(nn.Linear(256, 128))
    :add(nn.ReLU())
    :add(nn.Linear(128, 10))
  return trainer(net, torch.randn(64 * scale, 784), 10)
end)

workload('train_lenet', function()
  local net = nn.Sequential()
    :add(nn.SpatialConvolution(1, 16, 5, 5))
    :add(nn.ReLU())
    :add(nn.SpatialMaxPooling(2, 2))
    :add(nn.SpatialConvolution(16, 32, 5, 5))
    :add(nn.ReLU())
    :add(nn.SpatialMaxPooling(2, 2))
    :add(nn.View(512))
    :add(nn.Linear(512, 128))
    :add(nn.ReLU())
    :add(nn.Linear(128, 10))
  return trainer(net, torch.randn(64 * scale, 1, 28, 28), 10)
end)

workload('train_resnet20', function()
  return trainer(paths.dofile('resnet20.lua'), torch.randn(32 * scale, 3, 32, 32), 10)
end)

workload('train_lstm', function()
  local steps, batch, width = 32, 50, 128
  local x, h, c = nn.Identity()(), nn.Identity()(), nn.Identity()()
  local gates = nn.CAddTable()({ nn.Linear(width, 4 * width)(x), nn.Linear(width, 4 * width)(h) })
  local function gate(i, f)
    return f(nn.Narrow(2, (i - 1) * width + 1, width)(gates))
  end
  local cell = nn.CAddTable()({
    nn.CMulTable()({ gate(1, nn.Sigmoid()), c }),
    nn.CMulTable()({ gate(2, nn.Sigmoid()), gate(3, nn.Tanh()) }),
  })
  local proto = nn.gModule(
    { x, h, c },
    { nn.CMulTable()({ gate(4, nn.Sigmoid()), nn.Tanh()(cell) }), cell }
  )
  local params, grads = proto:getParameters()
  local cells = {}
  for t = 1, steps do
    cells[t] = proto:clone('weight', 'bias', 'gradWeight', 'gradBias')
  end
  local input, target = torch.randn(steps, batch, width), torch.randn(batch, width)
  local zero, criterion, config =
    torch.zeros(batch, width), nn.MSECriterion(), { learningRate = 1e-3 }
  local function closure()
    grads:zero()
    local state = { [0] = { zero, zero } }
    for t = 1, steps do
      state[t] = cells[t]:forward({ input[t], unpack(state[t - 1]) })
    end
    local loss = criterion:forward(state[steps][1], target)
    local back = { criterion:backward(state[steps][1], target), zero }
    for t = steps, 1, -1 do
      back = { select(2, unpack(cells[t]:backward({ input[t], unpack(state[t - 1]) }, back))) }
    end
    return loss, grads
  end
  return function()
    return select(2, optim.adam(closure, params, config))[1]
  end
end)

workload('train_online', function()
  local net = nn.Sequential():add(nn.Linear(8, 20)):add(nn.Tanh()):add(nn.Linear(20, 1))
  local criterion, input, target = nn.MSECriterion(), torch.randn(100, 8), torch.randn(100, 1)
  return function()
    local total = 0
    for i = 1, 100 do
      total = total + criterion:forward(net:forward(input[i]), target[i])
      net:zeroGradParameters()
      net:backward(input[i], criterion:backward(net.output, target[i]))
      net:updateParameters(0.01)
    end
    return total
  end
end)

workload('infer_vgg', function()
  local net, width = nn.Sequential(), 3
  for _, to in ipairs({ 64, 128, 256 }) do
    net
      :add(nn.SpatialConvolution(width, to, 3, 3, 1, 1, 1, 1))
      :add(nn.ReLU(true))
      :add(nn.SpatialConvolution(to, to, 3, 3, 1, 1, 1, 1))
      :add(nn.ReLU(true))
      :add(nn.SpatialMaxPooling(2, 2))
    width = to
  end
  net:evaluate()
  local input = torch.randn(1, 3, 128, 128)
  return function()
    return net:forward(input):mean()
  end
end)

-- The network of examples/train_convnet.lua, on images of Fashion-MNIST's size.
workload('train_example', function()
  local net = nn.Sequential()
    :add(nn.SpatialConvolution(1, 16, 5, 5, 1, 1, 2, 2))
    :add(nn.ReLU(true))
    :add(nn.SpatialMaxPooling(2, 2))
    :add(nn.SpatialConvolution(16, 32, 5, 5, 1, 1, 2, 2))
    :add(nn.ReLU(true))
    :add(nn.SpatialMaxPooling(2, 2))
    :add(nn.View(1568))
    :add(nn.Linear(1568, 128))
    :add(nn.ReLU(true))
    :add(nn.Linear(128, 10))
  return trainer(net, torch.randn(64, 1, 28, 28), 10, optim.adam)
end)

local function odd_network()
  local net = nn.Sequential()
    :add(nn.SpatialConvolution(3, 19, 7, 7, 2, 2, 3, 3))
    :add(nn.Tanh())
    :add(nn.SpatialMaxPooling(3, 3, 2, 2))
    :add(nn.SpatialConvolution(19, 37, 3, 3, 1, 1, 1, 1))
    :add(nn.SpatialBatchNormalization(37))
    :add(nn.ReLU())
    :add(nn.SpatialConvolution(37, 11, 1, 1))
    :add(nn.View(11 * 16 * 13))
    :add(nn.Linear(11 * 16 * 13, 7))
  return trainer(net, torch.randn(13, 3, 67, 53), 7)
end
workload('train_odd', odd_network)
workload('train_odd_double', odd_network)

workload('train_dcgan', function()
  local net = nn.Sequential()
    :add(nn.SpatialFullConvolution(128, 64, 4, 4, 2, 2, 1, 1))
    :add(nn.ReLU(true))
    :add(nn.SpatialConvolution(64, 128, 4, 4, 2, 2, 1, 1))
    :add(nn.LeakyReLU(0.2, true))
    :add(nn.SpatialConvolution(128, 256, 4, 4, 2, 2, 1, 1))
    :add(nn.View(4096))
    :add(nn.Linear(4096, 2))
  return trainer(net, torch.randn(16, 128, 8, 8), 2)
end)

-- Layers like the last of VGG-16 and of ResNet-50: large weights on small images.
workload('train_deep', function()
  local net = nn.Sequential()
    :add(nn.SpatialConvolution(512, 512, 3, 3, 1, 1, 1, 1))
    :add(nn.ReLU(true))
    :add(nn.SpatialMaxPooling(2, 2))
    :add(nn.SpatialConvolution(512, 2048, 1, 1))
    :add(nn.ReLU(true))
    :add(nn.SpatialAveragePooling(7, 7))
    :add(nn.View(2048))
    :add(nn.Linear(2048, 10))
  return trainer(net, torch.randn(4, 512, 14, 14), 10)
end)

local function kernel(name, rows, cols, run)
  workload(name, function()
    local a, b, out = torch.randn(rows, cols), torch.randn(rows, cols), torch.Tensor()
    return function()
      return run(a, b, out)[{ 1, 1 }]
    end
  end)
end
kernel('op_gemm', 1024, 1024, function(a, b, out)
  return out:resizeAs(a):mm(a, b)
end)
kernel('op_add', 2048, 2048, function(a, b, out)
  return out:add(a, b)
end)
kernel('op_expression', 512, 512, function(a, b)
  return (a + b) * 2 - a
end)
-- Long enough for each call to pay its share of the collections, which a median of short ones hides.
kernel('op_expression_loop', 512, 512, function(a, b)
  for _ = 1, 99 do
    local _ = (a + b) * 2 - a
  end
  return (a + b) * 2 - a
end)
kernel('op_tanh', 1024, 1024, function(a, _, out)
  return out:tanh(a)
end)
kernel('op_exp', 1024, 1024, function(a, _, out)
  return out:exp(a)
end)
kernel('op_sum_rows', 2048, 2048, function(a, _, out)
  return out:sum(a, 1)
end)
kernel('op_argmax', 2048, 2048, function(a)
  return (a:max(2))
end)
kernel('op_transpose', 2048, 2048, function(a, _, out)
  return out:resizeAs(a):copy(a:t())
end)
kernel('op_sort', 256, 1024, function(a)
  return (a:sort(2))
end)
kernel('op_normal', 1024, 1024, function(a)
  return a:normal()
end)
kernel('op_gemm_odd_double', 301, 777, function(a, b, out)
  return out:resize(301, 301):mm(a, b:t())
end)
kernel('op_exp_double', 1001, 1003, function(a, _, out)
  return out:exp(a)
end)

workload('lua_tiny_add', function()
  local a, b = torch.zeros(16), torch.ones(16)
  return function()
    for _ = 1, 1000 do
      a:add(b)
    end
    return a[1]
  end
end)

workload('lua_index', function()
  local m = torch.rand(50, 50)
  return function()
    local total = 0
    for i = 1, 50 do
      for j = 1, 50 do
        total = total + m[i][j]
      end
    end
    return total
  end
end)

workload('lua_apply', function()
  local v = torch.zeros(10000)
  local function step(x)
    return x * 0.5 + 1
  end
  return function()
    return v:apply(step)[1]
  end
end)

paths.dofile('timing.lua')(setups, arg)
