-- The distances from samples to the columns of a weight, each coordinate optionally scaled by
-- `diagCov`. Intermediate tensors are samples x inputSize x outputSize.
local kept = require('nn.kept')
local support = require('nn.support')

local centres = {}

-- Added to a distance before dividing by it.
local EPSILON = 1e-7

local function per_sample(matrix, like)
  return nn.utils.addSingletonDimension(matrix):expandAs(like)
end

-- From the samples that forward saw.
function centres.offsets(module, input)
  local x, weight = support.rows(kept.recall(module, '_input', input)), module.weight
  local samples = x:unfold(2, 1, 1):expand(x:size(1), weight:size(1), weight:size(2))
  return torch.add(samples, -1, per_sample(weight, samples))
end

function centres.scaled(module, offsets)
  return module.diagCov and offsets:cmul(per_sample(module.diagCov, offsets)) or offsets
end

function centres.reset(module, stdv)
  local bound = support.bound(stdv, module.weight:size(1))
  module.weight:uniform(-bound, bound)
end

function centres.updateOutput(module, input)
  support.require_features(module, input, module.weight:size(1))
  kept.store(module, '_input', input)
  local distances = centres.scaled(module, centres.offsets(module, input)):norm(2, 2)
  module.output:resize(support.resized(input, input:dim(), module.weight:size(2)))
  return module.output:copy(distances)
end

-- The gradient for the scaled offsets.
function centres.gradient(module, input, gradOutput)
  local scaled = centres.scaled(module, centres.offsets(module, input))
  local distances = scaled:norm(2, 2):add(EPSILON)
  return scaled:cmul(torch.cdiv(gradOutput, distances):viewAs(distances):expandAs(scaled))
end

function centres.updateGradInput(module, input, gradOutput)
  if module.gradInput then
    local gradOffsets = centres.scaled(module, centres.gradient(module, input, gradOutput))
    return module.gradInput:sum(gradOffsets, 3):resizeAs(input)
  end
end

return centres
