-- Defines a negative log-likelihood criterion on the THNN kernels of its own name.
require('nn.Criterion')
local passes = require('nn.passes')
local targets = require('nn.criterion.targets')

local function labels(self, target)
  return targets.labels(self, target, 'target')
end

local function settings(self, input)
  self.total_weight_tensor = self.total_weight_tensor or input.new(1):fill(1) -- old files lack it
  return passes.averages(self), self.weights, self.total_weight_tensor, self.ignoreIndex or -100
end

-- Returns the class, whose constructor must call `init(self, weights, sizeAverage)`, and `init`.
return function(name)
  local class, parent = torch.class('nn.' .. name, 'nn.Criterion')
  passes.loss(class, name, settings, labels)
  local measure = class.updateOutput

  function class:updateOutput(input, target)
    return measure(self, input, target), self.total_weight_tensor[1]
  end

  return class,
    function(self, weights, sizeAverage)
      parent.__init(self)
      self.sizeAverage = sizeAverage == nil or sizeAverage
      self.weights = targets.class_weights(self, weights)
      self.output_tensor = torch.Tensor(1):zero()
      self.total_weight_tensor = torch.Tensor(1):fill(1)
      self.target = torch.LongTensor(1):zero()
    end
end
