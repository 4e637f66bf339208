-- nn.StochasticGradient(module, criterion)
-- train(dataset) runs stochastic gradient descent, one example at a time. dataset:size() counts the
-- examples, and dataset[i] is {input, target}. The fields learningRate, learningRateDecay,
-- maxIteration, shuffleIndices, verbose, hookExample and hookIteration control it.
local StochasticGradient = torch.class('nn.StochasticGradient')

function StochasticGradient:__init(module, criterion)
  self.module, self.criterion = module, criterion
  self.learningRate, self.learningRateDecay, self.maxIteration = 0.01, 0, 25
  self.shuffleIndices, self.verbose = true, true
end

local function notify(self, hook, ...)
  if self[hook] then
    self[hook](self, ...)
  end
end

-- Moves the parameters against the gradient for one example, and returns its loss.
local function learn(module, criterion, rate, input, target)
  local loss = criterion:forward(module:forward(input), target)
  local gradient = criterion:updateGradInput(module.output, target)
  module:updateGradInput(input, gradient)
  module:accUpdateGradParameters(input, gradient, rate)
  return loss
end

-- One pass over the examples. Returns their mean loss.
local function epoch(self, dataset, order, rate)
  local total = 0
  for i = 1, dataset:size() do
    local example = dataset[self.shuffleIndices and order[i] or i]
    total = total + learn(self.module, self.criterion, rate, example[1], example[2])
    notify(self, 'hookExample', example)
  end
  return total / dataset:size()
end

-- The decay leaves the first epoch alone.
local function rate_of(self, number)
  return self.learningRate / (1 + (number > 1 and number * self.learningRateDecay or 0))
end

local function report(text)
  print('# ' .. text)
end

function StochasticGradient:train(dataset)
  -- As in Torch7, the order is drawn once, even if it is not used.
  local order = torch.randperm(torch.LongTensor(), dataset:size())
  report('StochasticGradient: training')
  for number = 1, math.huge do
    local loss = epoch(self, dataset, order, rate_of(self, number))
    notify(self, 'hookIteration', number, loss)
    if self.verbose then
      report('current error = ' .. loss)
    end
    if self.maxIteration > 0 and number >= self.maxIteration then
      report('StochasticGradient: you have reached the maximum number of iterations')
      return report('training error = ' .. loss)
    end
  end
end
