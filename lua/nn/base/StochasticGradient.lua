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

-- One pass over the examples. Returns their mean loss.
local function epoch(self, dataset, order, rate)
  local module, criterion, total = self.module, self.criterion, 0
  for i = 1, dataset:size() do
    local example = dataset[self.shuffleIndices and order[i] or i]
    local input, target = example[1], example[2]
    total = total + criterion:forward(module:forward(input), target)
    module:updateGradInput(input, criterion:updateGradInput(module.output, target))
    module:accUpdateGradParameters(input, criterion.gradInput, rate)
    if self.hookExample then
      self:hookExample(example)
    end
  end
  return total / dataset:size()
end

function StochasticGradient:train(dataset)
  -- As in Torch7, the order is drawn once, even if it is not used.
  local order = torch.randperm(torch.LongTensor(), dataset:size())
  local iteration, rate, loss = 0, self.learningRate
  print('# StochasticGradient: training')
  repeat
    iteration, loss = iteration + 1, epoch(self, dataset, order, rate)
    if self.hookIteration then
      self:hookIteration(iteration, loss)
    end
    if self.verbose then
      print('# current error = ' .. loss)
    end
    rate = self.learningRate / (1 + (iteration + 1) * self.learningRateDecay)
  until self.maxIteration > 0 and iteration >= self.maxIteration
  print('# StochasticGradient: you have reached the maximum number of iterations')
  print('# training error = ' .. loss)
end
