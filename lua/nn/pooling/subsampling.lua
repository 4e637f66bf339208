-- Subsampling, in time and in space: output = weight * (sum of a window) + bias, with one weight and
-- one bias per feature.
local failure = require('nn.failure')
local parameters = require('nn.convolution.parameters')
local passes = require('nn.passes')
local planes = require('nn.planes')

local subsampling = {}

-- The pooling kernels want a dimension before the two that they pool.
local function stacked(tensor)
  return tensor:dim() == 2 and nn.utils.addSingletonDimension(tensor) or tensor
end

-- A view of one value per feature with the sizes of `tensor`.
local function spread(values, tensor, dim)
  local sizes = torch.LongStorage(tensor:dim()):fill(1)
  sizes[dim] = values:nElement()
  return values:contiguous():view(sizes):expandAs(tensor)
end

local function total_per_feature(tensor, dim)
  return tensor:transpose(1, dim):contiguous():view(tensor:size(dim), -1):sum(2)
end

-- `window(self)` returns kW, kH, dW and dH for the input's last two dimensions.
-- `feature_dim(self, input)` returns the dimension of the features.
function subsampling.define(class, window, feature_dim)
  local function taps(self)
    local kW, kH = window(self)
    return kW * kH
  end

  local function geometry(self)
    local kW, kH, dW, dH = window(self)
    return kW, kH, dW, dH, 0, 0, false, true
  end

  -- Writes the windows' sums to `result`, and returns the dimension of the features.
  local function sum(self, result, input)
    local dim = feature_dim(self, input)
    if input:size(dim) ~= self.weight:nElement() then
      failure.expected(self, input, '%d features in dimension %d', self.weight:nElement(), dim)
    end
    passes
      .kernels(self, input)
      .SpatialAveragePooling_updateOutput(stacked(input), result, geometry(self))
    result:mul(taps(self))
    if input:dim() == 2 then
      result:set(result[1])
    end
    return dim
  end

  function class:reset(stdv)
    parameters.reset(self, stdv, taps(self))
  end

  function class:updateOutput(input)
    local output = self.output
    local dim = sum(self, output, input)
    return output:cmul(spread(self.weight, output, dim)):add(spread(self.bias, output, dim))
  end

  function class:updateGradInput(input, gradOutput)
    if self.gradInput then
      local kernel =
        planes.backward_kernels(self, input, gradOutput).SpatialAveragePooling_updateGradInput
      local weights = spread(self.weight * taps(self), gradOutput, feature_dim(self, input))
      kernel(
        stacked(input),
        stacked(torch.cmul(gradOutput, weights)),
        self.gradInput,
        geometry(self)
      )
      self.gradInput:resizeAs(input)
    end
    return self.gradInput
  end

  function class:accGradParameters(input, gradOutput, scale)
    local sums = self.output.new()
    local dim = sum(self, sums, input)
    planes.require_sizes(self, gradOutput, 'gradOutput', sums:size())
    self.gradWeight:add(scale or 1, total_per_feature(sums:cmul(gradOutput), dim))
    self.gradBias:add(scale or 1, total_per_feature(gradOutput, dim))
  end
end

return subsampling
