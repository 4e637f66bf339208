-- Published networks as workloads, under any `th`.
-- usage: th networks.lua NAME...          see ../timing.lua
--        th networks.lua describe NAME    prints a feed-forward network's layers as JSON, for peers.py
require('nn')
require('optim')

local feedforward, recurrent = paths.dofile('feedforward.lua'), paths.dofile('recurrent.lua')

-- The multiplications and additions of the last forward pass, were they all done directly.
local function operations(net)
  local total = 0
  for _, module in ipairs(net:listModules()) do
    local weight = module.weight
    if weight and weight:dim() > 1 then
      local uses = module.output:nElement() / weight:size(1)
      if module.adjW then -- a full convolution uses each weight once for each input pixel
        local function pixels(size)
          return (size + 2 * module.padW - module.kW - module.adjW) / module.dW + 1
        end
        uses = module.output:size(1) * pixels(module.output:size(3)) * pixels(module.output:size(4))
      end
      total = total + 2 * weight:nElement() * uses
    end
  end
  return total
end

local function set_up(model)
  local net, input = model.build(), torch.randn(torch.LongStorage(model.input))
  if not model.classes then
    net:evaluate()
    net:forward(input)
    return function()
      return net:forward(input):norm()
    end, operations(net)
  end
  local target, criterion =
    torch.Tensor(input:size(1)):random(model.classes), nn.CrossEntropyCriterion()
  local params, grads = net:getParameters()
  local config = { learningRate = 1e-4, momentum = 0.9 }
  local function closure()
    grads:zero()
    local loss = criterion:forward(net:forward(input), target)
    net:backward(input, criterion:backward(net.output, target))
    return loss, grads
  end
  net:forward(input)
  return function()
    return select(2, optim.sgd(closure, params, config))[1]
  end,
    3 * operations(net)
end

local function describe(module)
  local fields = { class = torch.type(module):sub(4), bias = module.bias ~= nil }
  for key, value in pairs(module) do
    if type(value) == 'number' or type(value) == 'boolean' then
      fields[key] = value
    end
  end
  fields.sizes = module.weight and module.weight:size():totable()
  fields.modules = module.modules and {}
  for i, child in ipairs(module.modules or {}) do
    fields.modules[i] = describe(child)
  end
  return fields
end

if arg[1] == 'describe' then
  local model = feedforward[arg[2]]
  nn.Linear.reset, nn.SpatialConvolution.reset = nn.Module.reset, nn.Module.reset
  local description =
    { input = model.input, classes = model.classes, net = describe(model.build()) }
  io.write(require('cjson').encode(description))
  return
end

local setups = {}
for name, model in pairs(feedforward) do
  setups[name] = function()
    return set_up(model)
  end
end
for name, model in pairs(recurrent) do
  setups[name] = function()
    return model:build()
  end
end
paths.dofile('../timing.lua')(setups, arg)
