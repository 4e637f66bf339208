require('nn')
local check = require('check')

local function network()
  torch.manualSeed(1)
  local inner = nn.Sequential():add(nn.Linear(3, 2, false)):add(nn.Tanh())
  return nn.Sequential():add(nn.Linear(2, 3)):add(inner)
end

local function classes(modules)
  local names = {}
  for i, module in ipairs(modules) do
    names[i] = torch.type(module)
  end
  return names
end

check.test('getParameters lays the parameters out in order, as views', function()
  local net = network()
  local flat, gradients = net:getParameters()
  check.recorded(flat)
  flat:fill(2)
  gradients:fill(3)
  check.equal({ net:get(1).bias, net:get(1).gradBias }, { { 2, 2, 2 }, { 3, 3, 3 } })
  check.equal(nn.Tanh():getParameters():dim(), 0)
end)

check.test('getParameters counts shared parameters once', function()
  local first = nn.Linear(2, 2)
  local second = first:clone('weight', 'gradWeight')
  second.weight, second.gradWeight = second.weight:t(), second.gradWeight:t()
  local flat = nn.Sequential():add(first):add(second):getParameters()
  flat:copy(torch.range(1, 8))
  check.equal({ second.weight, second.bias }, { { { 1, 3 }, { 2, 4 } }, { 7, 8 } })
  local half = nn.Sequential():add(first):add(first:clone('weight'))
  check.fails('sharing parameters and gradParameters', half.getParameters, half)
end)

check.test('flatten drops what no tensor uses', function()
  local values = torch.range(1, 12)
  local parts =
    { values:narrow(1, 7, 3), torch.zeros(1), values:narrow(1, 2, 2), values:narrow(1, 8, 3) }
  check.equal(nn.Module.flatten(parts), { 2, 3, 7, 8, 9, 10, 0 })
  check.equal(parts[4]:storageOffset(), 4)
  check.fails('not compact', nn.Module.flatten, { values:view(3, 4):narrow(2, 1, 2) })
end)

check.test('type keeps tensors and storages shared', function()
  local net = network()
  net:getParameters()
  local twin = net:clone('weight')
  nn.utils.recursiveType({ net, twin }, 'torch.FloatTensor')
  net:get(1).weight:storage():fill(5)
  check.equal(twin:get(2):get(1).weight, torch.FloatTensor(2, 3):fill(5))
  check.equal(net:type(), 'torch.FloatTensor')
end)

check.own('type survives a cycle, and names a type that does not exist', function()
  local net = network()
  net:get(1).owner = net
  check.equal(torch.type(net:float():get(1).weight), 'torch.FloatTensor')
  check.fails('no tensor type named torch.Nothing', net.type, net, 'torch.Nothing')
end)

check.test('every kind of update takes the same step', function()
  for _, module in ipairs({ nn.Linear(3, 2), nn.CMul(3), nn.Mul() }) do
    local x = check.sample(1, 2, 3)
    for _, difference in pairs(nn.Jacobian.testAllUpdate(module, x, 'weight', 'gradWeight')) do
      check.close(difference, 0)
    end
  end
end)

check.test('Jacobian notices a wrong gradient', function()
  local layer = nn.Linear(3, 2)
  check.close(nn.Jacobian.backward(layer, torch.ones(3)), layer.weight:t())
  check.close(nn.Jacobian.testJacobian(layer, torch.Tensor(3)), 0, 1e-8)
  check.close(nn.Jacobian.testJacobianUpdateParameters(layer, torch.Tensor(3), layer.bias), 0, 1e-8)
  check.close(nn.Jacobian.testJacobian(nn.GradientReversal(), torch.Tensor(3)), 2, 1e-8)
end)

check.test('walks over a network', function()
  local net = network()
  check.recorded(classes(net:listModules()))
  local found, containers = net:findModules('nn.Linear')
  check.equal({ #found, containers[2] == net:get(2) }, { 2, true })
  net:replace(function(module)
    return torch.type(module) == 'nn.Tanh' and nn.Abs() or module
  end)
  net:evaluate()
  check.equal({ torch.type(net:get(2):get(2)), net:get(2):get(2).train }, { 'nn.Abs', false })
end)

check.test('Sequential inserts and removes', function()
  local net = network()
  net:insert(nn.Abs(), 2)
  net:remove(1)
  check.equal({ #net, classes(net.modules) }, { 2, { 'nn.Abs', 'nn.Sequential' } })
  check.fails('contiguous', net.insert, net, nn.Abs(), 4)
  check.fails('out of range', net.remove, net, 3)
end)

check.test('clearState leaves the input alone', function()
  local net, x = nn.Sequential():add(nn.Identity()), torch.ones(2)
  net:backward(x, net:forward(x))
  net:clearState()
  check.equal(x, { 1, 1 })
end)

check.own('a failure names the path to the layer and what it was given', function()
  local net = network()
  net:get(2):insert(nn.Linear(4, 3), 1)
  local message = check.fails('In 2 module of nn.Sequential:\nIn 1 module', function()
    net:forward(torch.ones(5, 2))
  end)
  assert(message:find('nn.Linear(4 -> 3) failed in updateOutput, given DoubleTensor 5x3', 1, true))
  assert(message:find('^[^\n]*test_module.lua:%d+:'), message)
  check.fails("the layer's type is torch.DoubleTensor", net.forward, net, torch.ones(2):float())
end)

check.own("a failure keeps the user's frames, and error objects pass unchanged", function()
  local layer, thrown = nn.Identity(), 'broken'
  local function helper()
    error(thrown)
  end
  function layer.updateOutput()
    helper()
  end
  local net = nn.Sequential():add(nn.Sequential():add(layer))
  check.fails("in function 'helper'", net.forward, net, 1)
  thrown = {}
  assert(rawequal(select(2, pcall(net.forward, net, 1)), thrown))
end)

check.test('StochasticGradient follows Torch7', function()
  local dataset, losses = {}, {}
  for i = 1, 5 do
    dataset[i] = { check.sample(i, 2), check.sample(i + 5, 2) }
  end
  function dataset.size()
    return 5
  end
  local trainer = nn.StochasticGradient(network(), nn.MSECriterion())
  trainer.maxIteration, trainer.learningRate, trainer.learningRateDecay = 3, 0.3, 0.5
  function trainer.hookIteration(_, iteration, loss)
    losses[iteration] = loss
  end
  trainer:train(dataset)
  check.recorded(losses)
end)

check.own("stateDict has PyTorch's keys", function()
  local net = network():add(nn.BatchNormalization(2)):add(nn.WeightNorm(nn.Linear(2, 2)))
  local tensors, keys = net:stateDict()
  local expected = '0.weight 0.bias 1.0.weight 2.weight 2.bias 2.running_mean 2.running_var '
    .. '2.num_batches_tracked 3.bias 3.g 3.v'
  check.equal(table.concat(keys, ' '), expected)
  net:forward(check.sample(1, 4, 2))
  check.equal(net:stateDict()['2.num_batches_tracked'], { 1 })
  assert(rawequal(tensors['1.0.weight'], net:get(2):get(1).weight))
end)

check.own('namedParameters lists a shared tensor once', function()
  local layer = nn.Linear(2, 2)
  local net =
    nn.Sequential():add(layer):add(layer:clone('weight')):add(nn.PartialLinear(2, 2, false))
  local _, keys = net:namedParameters()
  check.equal(keys, { '0.weight', '0.bias', '1.bias', '2.network.0.1.weight' })
end)

check.own('loadStateDict copies all or nothing', function()
  local source, target =
    network():add(nn.BatchNormalization(2)), network():add(nn.BatchNormalization(2))
  source:getParameters():fill(7)
  local tensors = source:stateDict()
  tensors['2.num_batches_tracked'], tensors['0.bias'], tensors.extra = 9, nil, torch.ones(1)
  check.fails('missing keys: 0.bias; unexpected keys: extra', target.loadStateDict, target, tensors)
  check.equal(target:get(1).weight, network():get(1).weight)
  check.equal({ target:float():loadStateDict(tensors, false) }, { { '0.bias' }, { 'extra' } })
  check.equal(target:get(1).weight, torch.FloatTensor(3, 2):fill(7))
  check.equal(target:stateDict()['2.num_batches_tracked'], { 9 })
  tensors['0.weight'] = torch.ones(2, 3)
  local message = 'size mismatch for 0.weight: expected FloatTensor 3x2, got DoubleTensor 2x3'
  check.fails(message, target.loadStateDict, target, tensors, false)
end)

check.test('sizes may be written as strings', function()
  for constructor, input in pairs({
    ["nn.Linear('3', 2)"] = check.sample(1, 3),
    ["nn.SpatialConvolution('3', 2, 2, 2)"] = check.sample(1, 3, 2, 2),
    ["nn.SpatialConvolutionMap(nn.tables.full('3', '2'), 2, 2)"] = check.sample(1, 3, 2, 2),
    ["nn.Concat('1'):add(nn.Power('2'))"] = check.sample(1, 3),
    ["nn.Unsqueeze(1, '1')"] = check.sample(1, 2, 3),
    ["nn.OneHot('3')"] = torch.LongTensor({ 2 }),
  }) do
    local outputs = {}
    for i, source in ipairs({ constructor, (constructor:gsub("'", '')) }) do
      torch.manualSeed(1)
      outputs[i] = loadstring('return ' .. source)():forward(input)
    end
    check.equal(outputs[1], outputs[2])
  end
end)

check.own("a constructor's error points at the caller's line", function()
  for _, constructor in ipairs({
    'nn.SpatialConvolution(0, 1, 1, 1)',
    'nn.SpatialFullConvolution(1, 1, 2, 2, 1, 1, 0, 0, 1, 1)',
    'nn.SpatialUpSamplingNearest(1.5)',
    'nn.SpatialMaxUnpooling(nn.SpatialMaxPooling(3, 3, 2, 2))',
    'nn.FeatureLPPooling(1, 1, 2)',
  }) do
    check.fails('script:1: ', loadstring(constructor, '=script'))
  end
end)

check.test('adding nil to a container does nothing', function()
  for _, container in ipairs({ nn.Container(), nn.Concat(1), nn.ParallelTable() }) do
    check.recorded({ container:add(nil) == container, #container.modules })
  end
end)
