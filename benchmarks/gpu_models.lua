-- The networks of gpu.py in plain Torch7 Lua. Each function takes a batch size and a width, which
-- is 64 in the published network, and returns one training step. That returns the loss.
require('cunn')
require('optim')

local models = {}

local function normalised(net, from, to, size, stride)
  local pad = (size - 1) / 2
  return net
    :add(nn.SpatialConvolution(from, to, size, size, stride, stride, pad, pad):noBias())
    :add(nn.SpatialBatchNormalization(to))
end

local function bottleneck(from, width, stride)
  local body, to = nn.Sequential(), 4 * width
  normalised(body, from, width, 1, 1):add(nn.ReLU(true))
  normalised(body, width, width, 3, stride):add(nn.ReLU(true))
  normalised(body, width, to, 1, 1)
  local is_same = from == to and stride == 1
  local skip = is_same and nn.Identity() or normalised(nn.Sequential(), from, to, 1, stride)
  local both = nn.ConcatTable():add(body):add(skip)
  return nn.Sequential():add(both):add(nn.CAddTable(true)):add(nn.ReLU(true))
end

function models.resnet50(batch, width, pixels)
  local net, from = normalised(nn.Sequential(), 3, width, 7, 2), width
  net:add(nn.ReLU(true)):add(nn.SpatialMaxPooling(3, 3, 2, 2, 1, 1))
  for stage, count in ipairs({ 3, 4, 6, 3 }) do
    for block = 1, count do
      local inner = width * 2 ^ (stage - 1)
      net:add(bottleneck(from, inner, block == 1 and stage > 1 and 2 or 1))
      from = 4 * inner
    end
  end
  net:add(nn.SpatialAveragePooling(pixels / 32, pixels / 32)):add(nn.View(-1, from))
  net:add(nn.Linear(from, 1000)):cuda()
  net:get(1).gradInput = nil
  local criterion, weights, gradients = nn.CrossEntropyCriterion():cuda(), net:getParameters()
  local input = torch.FloatTensor(batch, 3, pixels, pixels):normal():cuda()
  local target = torch.LongTensor(batch):random(1000):cudaLong()
  local state = { learningRate = 1e-3, momentum = 0.9 }
  local function objective()
    gradients:zero()
    local loss = criterion:forward(net:forward(input), target)
    net:backward(input, criterion:backward(net.output, target))
    return loss, gradients
  end
  return function()
    return select(2, optim.sgd(objective, weights, state))[1]
  end
end

local function generator(width)
  local net, from = nn.Sequential(), 100
  for level = 3, 0, -1 do
    local to, stride, pad = width * 2 ^ level, level == 3 and 1 or 2, level == 3 and 0 or 1
    net:add(nn.SpatialFullConvolution(from, to, 4, 4, stride, stride, pad, pad))
    net:add(nn.SpatialBatchNormalization(to)):add(nn.ReLU(true))
    from = to
  end
  return net:add(nn.SpatialFullConvolution(from, 3, 4, 4, 2, 2, 1, 1)):add(nn.Tanh()):cuda()
end

local function discriminator(width)
  local net, from = nn.Sequential(), 3
  for level = 0, 3 do
    local to = width * 2 ^ level
    net:add(nn.SpatialConvolution(from, to, 4, 4, 2, 2, 1, 1))
    net:add(level > 0 and nn.SpatialBatchNormalization(to) or nn.Identity())
    net:add(nn.LeakyReLU(0.2, true))
    from = to
  end
  return net:add(nn.SpatialConvolution(from, 1, 4, 4)):add(nn.Sigmoid()):add(nn.View(-1)):cuda()
end

function models.dcgan(batch, width)
  local forger, judge, criterion = generator(width), discriminator(width), nn.BCECriterion():cuda()
  local forger_weights, forger_gradients = forger:getParameters()
  local judge_weights, judge_gradients = judge:getParameters()
  local real, noise =
    torch.CudaTensor(batch, 3, 64, 64):normal(), torch.CudaTensor(batch, 100, 1, 1)
  local labels = torch.CudaTensor(batch)
  local function verdict(images, label)
    local loss = criterion:forward(judge:forward(images), labels:fill(label))
    return loss, criterion:backward(judge.output, labels)
  end
  local function of_judge()
    judge_gradients:zero()
    local total = 0
    for label, images in ipairs({ real, forger:forward(noise:normal()) }) do
      local loss, gradient = verdict(images, 2 - label)
      judge:backward(images, gradient)
      total = total + loss
    end
    return total, judge_gradients
  end
  local function of_forger()
    forger_gradients:zero()
    local loss, gradient = verdict(forger.output, 1)
    forger:backward(noise, judge:updateGradInput(forger.output, gradient))
    return loss, forger_gradients
  end
  local states = { { learningRate = 2e-4, beta1 = 0.5 }, { learningRate = 2e-4, beta1 = 0.5 } }
  return function()
    optim.adam(of_judge, judge_weights, states[1])
    return select(2, optim.adam(of_forger, forger_weights, states[2]))[1]
  end
end

return models
