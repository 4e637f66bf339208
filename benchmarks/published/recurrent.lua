-- Recurrent language models of two layers, in the two ways in which Torch7's users write them: a graph
-- for one step, cloned through time, and a layer that loops over a whole sequence with tensor ops.
-- Each entry sets up a training step, and returns it with its operation count.
require('nngraph')

local LAYERS = 2

local function sum(a, b)
  return nn.CAddTable()({ a, b })
end

local function product(a, b)
  return nn.CMulTable()({ a, b })
end

local function mixed(x, inputs, h, width, outputs)
  return sum(nn.Linear(inputs, outputs)(x), nn.Linear(width, outputs)(h))
end

-- A cell takes its input and its states, and returns the new states, of which the first is its output.
local LSTM, GRU = { states = 2 }, { states = 1 }

function LSTM.step(x, inputs, width, h, c)
  local sums = nn.Reshape(4, width)(mixed(x, inputs, h, width, 4 * width))
  local admit, keep, emit, candidate = nn.SplitTable(2)(sums):split(4)
  c = sum(product(nn.Sigmoid()(keep), c), product(nn.Sigmoid()(admit), nn.Tanh()(candidate)))
  return product(nn.Sigmoid()(emit), nn.Tanh()(c)), c
end

function GRU.step(x, inputs, width, h)
  local function gate(f, state)
    return f(mixed(x, inputs, state, width, width))
  end
  local update, reset = gate(nn.Sigmoid(), h), gate(nn.Sigmoid(), h)
  local rest = nn.AddConstant(1)(nn.MulConstant(-1)(update))
  return sum(product(update, gate(nn.Tanh(), product(reset, h))), product(rest, h))
end

-- {symbols, states...} -> {log-probabilities, states...}
local function one_step(model)
  local starts, ends = { nn.Identity()() }, { false }
  local encoder = model.embedding and nn.LookupTable(model.symbols, model.embedding)
    or nn.OneHot(model.symbols)
  local x, inputs = encoder(starts[1]), model.embedding or model.symbols
  for _ = 1, LAYERS do
    local first = #starts + 1
    for i = 1, model.cell.states do
      starts[first + i - 1] = nn.Identity()()
    end
    for i, state in ipairs({ model.cell.step(x, inputs, model.width, unpack(starts, first)) }) do
      ends[first + i - 1] = state
    end
    x, inputs = ends[first], model.width
  end
  ends[1] = nn.LogSoftMax()(nn.Linear(model.width, model.symbols)(x))
  return nn.gModule(starts, ends)
end

local function symbols(model, ...)
  return torch.Tensor(...):random(model.symbols), torch.Tensor(...):random(model.symbols)
end

local function trainer(model, net, pass)
  local weights = 0
  for _, module in ipairs(net:listModules()) do
    local multiplies = module.weight and torch.type(module) ~= 'nn.LookupTable'
    weights = weights + (multiplies and module.weight:nElement() or 0)
  end
  local params, grads = net:getParameters()
  local config = { learningRate = 2e-3 }
  local function closure()
    grads:zero()
    local loss = pass()
    return loss, grads:clamp(-5, 5)
  end
  return function()
    return select(2, model.optimizer(closure, params, config))[1]
  end,
    6 * weights * model.batch * model.steps
end

local function unrolled(model)
  local graph, clones, criteria, zeros = one_step(model), {}, {}, {}
  local input, target = symbols(model, model.steps, model.batch)
  for i = 1, LAYERS * model.cell.states do
    zeros[i] = torch.zeros(model.batch, model.width)
  end
  local step, operations = trainer(model, graph, function()
    local given, states, loss = {}, zeros, 0
    for t, clone in ipairs(clones) do
      clone:training()
      given[t] = { input[t], unpack(states) }
      states = { select(2, unpack(clone:forward(given[t]))) }
      loss = loss + criteria[t]:forward(clone.output[1], target[t])
    end
    states = zeros
    for t = #clones, 1, -1 do
      local gradOutput = { criteria[t]:backward(clones[t].output[1], target[t]), unpack(states) }
      states = { select(2, unpack(clones[t]:backward(given[t], gradOutput))) }
    end
    return loss / #clones
  end)
  for t = 1, model.steps do
    clones[t] = graph:clone('weight', 'bias', 'gradWeight', 'gradBias')
    criteria[t] = nn.ClassNLLCriterion()
  end
  return step, operations
end

-- An LSTM over batch x time x features. Every operand of a step is a strided view.
local Sequence, parent = torch.class('nn.BenchmarkLSTM', 'nn.Module')

function Sequence:__init(inputs, width)
  parent.__init(self)
  self.inputs, self.width = inputs, width
  self.weight, self.bias = torch.randn(inputs + width, 4 * width):div(width), torch.zeros(4 * width)
  self.gradWeight, self.gradBias = self.weight:clone():zero(), self.bias:clone()
  for name in ('cells gates start dh dc dgates total'):gmatch('%S+') do
    self[name] = torch.Tensor()
  end
end

function Sequence:halves(matrix)
  return matrix[{ { 1, self.inputs } }], matrix[{ { self.inputs + 1, -1 } }]
end

function Sequence:quarters(gates)
  local function quarter(i)
    return gates[{ {}, { (i - 1) * self.width + 1, i * self.width } }]
  end
  return quarter(1), quarter(2), quarter(3), quarter(4)
end

function Sequence:at(states, t)
  return t > 0 and states[{ {}, t }] or self.start
end

function Sequence:updateOutput(input)
  local batch, steps, width = input:size(1), input:size(2), self.width
  local of_input, of_state = self:halves(self.weight)
  local biases = self.bias:view(1, -1):expand(batch, 4 * width)
  self.start:resize(batch, width):zero()
  self.output:resize(batch, steps, width):zero()
  self.cells:resize(batch, steps, width):zero()
  self.gates:resize(batch, steps, 4 * width):zero()
  for t = 1, steps do
    local gates, h, c = self:at(self.gates, t), self:at(self.output, t), self:at(self.cells, t)
    gates:addmm(biases, self:at(input, t), of_input):addmm(self:at(self.output, t - 1), of_state)
    gates[{ {}, { 1, 3 * width } }]:sigmoid()
    local admit, keep, emit, candidate = self:quarters(gates)
    c:cmul(keep, self:at(self.cells, t - 1)):add(h:cmul(admit, candidate:tanh()))
    h:tanh(c):cmul(emit)
  end
  return self.output
end

-- to = (1 - x) * a * b * c, where `c` may be absent.
local function slope(to, x, a, b, c)
  to:fill(1):add(-1, x):cmul(a):cmul(b)
  return c and to:cmul(c) or to
end

function Sequence:backward(input, gradOutput)
  local of_input, of_state = self:halves(self.weight)
  local to_input, to_state = self:halves(self.gradWeight)
  local dh, dc = self.dh:resizeAs(self.start):zero(), self.dc:resizeAs(self.start):zero()
  self.gradInput:resizeAs(input):zero()
  for t = input:size(2), 1, -1 do
    local admit, keep, emit, candidate = self:quarters(self:at(self.gates, t))
    local dgates = self.dgates:resize(input:size(1), 4 * self.width):zero()
    local dadmit, dkeep, demit, dcandidate = self:quarters(dgates)
    local squashed = dadmit:tanh(self:at(self.cells, t))
    dh:add(self:at(gradOutput, t))
    dc:add(slope(demit, dkeep:cmul(squashed, squashed), emit, dh))
    slope(demit, emit, emit, squashed, dh)
    slope(dcandidate, dadmit:cmul(candidate, candidate), admit, dc)
    slope(dadmit, admit, admit, candidate, dc)
    slope(dkeep, keep, keep, self:at(self.cells, t - 1), dc)
    self:at(self.gradInput, t):mm(dgates, of_input:t())
    to_input:addmm(self:at(input, t):t(), dgates)
    to_state:addmm(self:at(self.output, t - 1):t(), dgates)
    self.gradBias:add(self.total:sum(dgates, 1))
    dh:mm(dgates, of_state:t())
    dc:cmul(keep)
  end
  return self.gradInput
end

local function layered(model)
  local net = nn.Sequential():add(nn.LookupTable(model.symbols, model.embedding))
  for i = 1, LAYERS do
    net:add(nn.BenchmarkLSTM(i == 1 and model.embedding or model.width, model.width))
  end
  net:add(nn.View(-1, model.width)):add(nn.Linear(model.width, model.symbols))
  local input, target = symbols(model, model.batch, model.steps)
  local criterion = nn.CrossEntropyCriterion()
  return trainer(model, net, function()
    local loss = criterion:forward(net:forward(input), target:view(-1))
    net:backward(input, criterion:backward(net.output, target:view(-1)))
    return loss
  end)
end

local function characters(model)
  model.symbols, model.width, model.batch, model.steps = 65, 128, 50, 50
  return model
end

return {
  char_lstm = characters({ build = unrolled, cell = LSTM, optimizer = optim.rmsprop }),
  char_gru = characters({ build = unrolled, cell = GRU, optimizer = optim.rmsprop }),
  sequence_lstm = characters({ build = layered, embedding = 64, optimizer = optim.adam }),
  -- Zaremba et al., 2014: the small model
  word_lstm = {
    build = unrolled,
    cell = LSTM,
    optimizer = optim.sgd,
    symbols = 10000,
    embedding = 200,
    width = 200,
    batch = 20,
    steps = 20,
  },
}
