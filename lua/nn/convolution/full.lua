-- Full (transposed) convolution, in 2D and 3D. The input may be {tensor, template}: the output then
-- takes the template's last sizes, and the template gets a zero gradient.
local common = require('nn.convolution.common')
local failure = require('nn.failure')
local planes = require('nn.planes')
local raise = require('luatorch.errors').raise

local full = {}

local FROM_LAST = { W = 0, H = 1, T = 2 }

-- Checks the adjustments that a constructor has set.
function full.check(module, axes)
  for _, axis in ipairs(axes) do
    if module['adj' .. axis] >= module['d' .. axis] then
      local adjustments, strides = planes.join(module, axes, 'adj'), planes.join(module, axes, 'd')
      raise('the adjustments (%s) must be smaller than the strides (%s)', adjustments, strides)
    end
  end
end

-- The tensor to convolve, and the adjustments in the order of `axes`.
local function split(module, axes, input)
  local tensor, template, adjustments = input, nil, {}
  if type(input) == 'table' then
    tensor, template = input[1], input[2]
    if not torch.isTensor(template) or template:dim() < #axes then
      failure.expected(module, input, 'a tensor, or one with a template of the output')
    end
  end
  for i, axis in ipairs(axes) do
    local size = template and template:size(template:dim() - FROM_LAST[axis])
    adjustments[i] = size
        and (size + 2 * module['pad' .. axis] - module['k' .. axis]) % module['d' .. axis]
      or module['adj' .. axis]
  end
  return tensor, adjustments
end

-- `arguments(self, adjustments, ...)` is as for common.delegate.
function full.define(class, name, axes, buffers, arguments)
  local adjustments
  local plain = {}
  common.delegate(plain, name, buffers, function(self, ...)
    return arguments(self, adjustments, ...)
  end)

  local function tensor_of(self, input)
    local tensor
    self:backCompatibility()
    tensor, adjustments = split(self, axes, input)
    return tensor
  end

  -- Supplies what old models lack.
  function class:backCompatibility()
    for _, axis in ipairs(axes) do
      self['pad' .. axis] = self['pad' .. axis] or self['p' .. axis] or 0
      self['adj' .. axis] = self['adj' .. axis] or 0
    end
  end

  function class:updateOutput(input)
    return plain.updateOutput(self, tensor_of(self, input))
  end

  function class:updateGradInput(input, gradOutput)
    if type(self.gradInput) == 'table' then
      self.gradInput = self.gradInput[1] or self.weight.new()
    end
    local gradient = plain.updateGradInput(self, tensor_of(self, input), gradOutput)
    if gradient and type(input) == 'table' then
      self.zeroScalar = self.zeroScalar or input[2].new(1):zero()
      local ones = torch.LongStorage(input[2]:dim()):fill(1)
      self.gradInput = { gradient, self.zeroScalar:view(ones):expand(input[2]:size()) }
    end
    return self.gradInput
  end

  function class:accGradParameters(input, gradOutput, scale)
    plain.accGradParameters(self, tensor_of(self, input), gradOutput, scale)
  end

  common.add_image_methods(class, axes)
end

return full
