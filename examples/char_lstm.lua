-- Trains a character-level LSTM on a text, then writes some of its own. Plain Torch7 Lua.
require('nngraph')
require('optim')

local cmd = torch.CmdLine()
cmd:text('Trains a character-level LSTM on a text file, and prints a sample from it.')
cmd:option('-text', '', "a text file (default: luatorch's own manual)")
cmd:option('-hidden', 128, 'size of the state')
cmd:option('-unroll', 32, 'characters that a gradient flows back through')
cmd:option('-batch', 32, 'places in the text that are read side by side')
cmd:option('-steps', 1000, 'training steps')
cmd:option('-rate', 0.01, 'learning rate of the first step')
cmd:option('-length', 400, 'characters to sample')
cmd:option('-temperature', 0.7, 'below 1 the sample is safer, above 1 wilder')
cmd:option('-seed', 1, 'random seed')
local options = cmd:parse(arg)
for _, name in ipairs({ 'hidden', 'unroll', 'batch', 'steps', 'rate', 'temperature' }) do
  assert(options[name] > 0, ('-%s must be above 0'):format(name))
end

torch.setdefaulttensortype('torch.FloatTensor')
torch.manualSeed(options.seed)

local function read(path)
  local file = assert(io.open(path, 'rb'))
  local text = assert(file:read('*a'), path .. ' is not a text file')
  file:close()
  return text
end

local function read_manual()
  local folder, pages = paths.thisfile('../docs'), {}
  for name in paths.files(folder, '%.md$') do
    pages[#pages + 1] = read(paths.concat(folder, name))
  end
  table.sort(pages)
  return table.concat(pages)
end

-- The text as numbers from 1, and the UTF-8 character that each number stands for.
local function encode(text)
  local codes, code_of, alphabet, count = torch.LongTensor(#text), {}, {}, 0
  for character in text:gmatch('.[\128-\191]*') do
    if not code_of[character] then
      alphabet[#alphabet + 1] = character
      code_of[character] = #alphabet
    end
    count = count + 1
    codes[count] = code_of[character]
  end
  local needed = options.batch * (options.unroll + 1)
  if count < needed then
    error(('the text has %d characters, but -batch and -unroll need %d'):format(count, needed), 0)
  end
  return codes:narrow(1, 1, count), alphabet
end

-- One time step: { character, memory, hidden } -> { log-probabilities, memory, hidden }.
local function build_cell(symbols, size)
  local character, memory, hidden = nn.Identity()(), nn.Identity()(), nn.Identity()()
  local from_input = nn.Linear(size, 4 * size)(nn.LookupTable(symbols, size)(character))
  local sums = nn.CAddTable()({ from_input, nn.Linear(size, 4 * size)(hidden) })
  local admit, keep, reveal, candidate = nn.SplitTable(2)(nn.Reshape(4, size, true)(sums)):split(4)
  local next_memory = nn.CAddTable()({
    nn.CMulTable()({ nn.Sigmoid()(keep), memory }),
    nn.CMulTable()({ nn.Sigmoid()(admit), nn.Tanh()(candidate) }),
  })
  local next_hidden = nn.CMulTable()({ nn.Sigmoid()(reveal), nn.Tanh()(next_memory) })
  local prediction = nn.LogSoftMax()(nn.Linear(size, symbols)(next_hidden))
  return nn.gModule({ character, memory, hidden }, { prediction, next_memory, next_hidden })
end

local codes, alphabet = encode(options.text ~= '' and read(options.text) or read_manual())
local rows = math.floor(codes:size(1) / options.batch)
local columns = codes:narrow(1, 1, rows * options.batch):view(options.batch, rows):t():contiguous()

-- Each time step has a copy of the cell, with its own outputs and the same parameters.
local cell, cells = build_cell(#alphabet, options.hidden), {}
local parameters, gradients = cell:getParameters()
for t = 1, options.unroll do
  cells[t] = cell:clone('weight', 'bias', 'gradWeight', 'gradBias')
end

local criterion = nn.ClassNLLCriterion()
local zeros = torch.zeros(options.batch, options.hidden)
local carried = { zeros:clone(), zeros:clone() } -- the state after the previous step's characters
local position = 0

local function loss_and_gradients()
  if position + options.unroll >= rows then
    position = 0
    carried[1]:zero()
    carried[2]:zero()
  end
  local inputs, memory, hidden = {}, carried[1], carried[2]
  for t = 1, options.unroll do
    inputs[t] = { columns[position + t], memory, hidden }
    memory, hidden = unpack(cells[t]:forward(inputs[t]), 2)
  end

  gradients:zero()
  local loss, grad_memory, grad_hidden = 0, zeros, zeros
  for t = options.unroll, 1, -1 do
    local prediction, target = cells[t].output[1], columns[position + t + 1]
    loss = loss + criterion:forward(prediction, target)
    local grad_outputs = { criterion:backward(prediction, target), grad_memory, grad_hidden }
    grad_memory, grad_hidden = unpack(cells[t]:backward(inputs[t], grad_outputs), 2)
  end

  carried[1]:copy(memory)
  carried[2]:copy(hidden)
  position = position + options.unroll
  return loss / options.unroll, gradients:div(options.unroll):clamp(-5, 5)
end

local function sample(length)
  local character, text = codes:narrow(1, 1, 1):clone(), {}
  local memory, hidden = torch.zeros(1, options.hidden), torch.zeros(1, options.hidden)
  for i = 1, length do
    local outputs = cell:forward({ character, memory, hidden })
    local weights = (outputs[1] - outputs[1]:max()):div(options.temperature):exp()
    character:copy(torch.multinomial(weights, 1))
    memory:copy(outputs[2])
    hidden:copy(outputs[3])
    text[i] = alphabet[character[1]]
  end
  return table.concat(text)
end

local optimiser = {}
for step = 1, options.steps do
  optimiser.learningRate = options.rate * (1 - (step - 1) / options.steps)
  local _, losses = optim.adam(loss_and_gradients, parameters, optimiser)
  if step % 50 == 0 or step == options.steps then
    io.write(('step %d: loss %.4f\n'):format(step, losses[1]))
    io.flush()
  end
end
io.write('\n', sample(options.length), '\n')
