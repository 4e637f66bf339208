-- What the layers on the convolution engine share.
local ffi = require('ffi')
local parameters = require('nn.convolution.parameters')
local passes = require('nn.passes')
local planes = require('nn.planes')

local common = {}

local group_list = ffi.new('int64_t[2]', 1)

-- The kernels' last argument, which only models converted from cudnn have.
local function groups(module)
  if module.groups then
    group_list[1] = module.groups
    return group_list
  end
end

-- Calls a kernel with four tensors, then `buffers` of THNN's work tensors, then the rest. Forward
-- may copy its input into `finput`, which only a layer with a weight gradient needs.
local function call(module, kernel, buffers, input, a, b, c, ...)
  if buffers == 0 then
    return kernel(input, a, b, c or nil, ...)
  end
  module.finput = module.finput or module.weight.new()
  module.fgradInput = module.fgradInput or module.weight.new()
  local finput = module.gradWeight and not module._rereadsInput and module.finput or nil
  if buffers == 1 then
    return kernel(input, a, b, c or nil, finput, ...)
  end
  kernel(input, a, b, c or nil, finput, module.fgradInput, ...)
end

-- Gives a class the three methods that call the THNN kernels of `name`. `buffers` lists how many
-- work tensors each takes. `arguments(self, ...)` returns the layer's geometry and then `...`.
function common.delegate(class, name, buffers, arguments)
  local forward, backward = name .. '_updateOutput', name .. '_updateGradInput'
  local accumulate = name .. '_accGradParameters'

  function class:updateOutput(input)
    local kernel, output = passes.kernels(self, input)[forward], self.output
    call(
      self,
      kernel,
      buffers[1],
      input,
      output,
      self.weight,
      self.bias,
      arguments(self, (groups(self)))
    )
    return output
  end

  function class:updateGradInput(input, gradOutput)
    local kernel, result =
      planes.backward_kernels(self, input, gradOutput)[backward], self.gradInput
    if result then
      call(
        self,
        kernel,
        buffers[2],
        input,
        gradOutput,
        result,
        self.weight,
        arguments(self, (groups(self)))
      )
    end
    return result
  end

  function class:accGradParameters(input, gradOutput, scale)
    local kernel = planes.backward_kernels(self, input, gradOutput)[accumulate]
    local weight, bias = self.gradWeight, self.bias and self.gradBias
    call(
      self,
      kernel,
      buffers[3],
      input,
      gradOutput,
      weight,
      bias,
      arguments(self, scale or 1, groups(self))
    )
  end
end

-- Gives a class `reset`, `noBias`, and the methods that drop the work tensors. Files and clones
-- are spared them too. `inputs` names the field with the number of input features.
function common.add_methods(class, axes, inputs)
  function class:reset(stdv)
    local fan_in = self[inputs or 'nInputPlane']
    for _, axis in ipairs(axes) do
      fan_in = fan_in * self['k' .. axis]
    end
    parameters.reset(self, stdv, fan_in)
  end

  function class:noBias()
    self.bias, self.gradBias = nil, nil
    return self
  end

  function class:type(name, cache)
    if name then
      self.finput = self.finput and self.finput.new()
      self.fgradInput = self.fgradInput and self.fgradInput.new()
    end
    return nn.Module.type(self, name, cache)
  end

  function class:write(file)
    local fields = {}
    for key, value in pairs(self) do
      fields[key] = key == 'finput' and torch.isTensor(value) and value.new() or value
    end
    file:writeObject(fields)
  end

  function class:clearState()
    nn.utils.clear(self, 'finput', 'fgradInput', '_input', '_gradOutput')
    return nn.Module.clearState(self)
  end
end

-- The printed form: planes, the input's size if it is fixed, kernel, and what is not the default.
local function describe(module, axes)
  local parts = { ('%d -> %d'):format(module.nInputPlane, module.nOutputPlane) }
  local function add(shown, prefix, separator)
    parts[#parts + 1] = shown and planes.join(module, axes, prefix, separator) or nil
  end
  local padded = planes.differs(module, axes, 'pad', 0)
  add(module.iW, 'i', 'x')
  add(true, 'k', 'x')
  add(padded or planes.differs(module, axes, 'd', 1), 'd')
  add(padded, 'pad')
  add(planes.differs(module, axes, 'adj', 0), 'adj')
  add(module.dilationW, 'dilation')
  -- Torch7's plain volumetric convolution does not mention a missing bias.
  local silent = module.bias or module.kT and not module.dilationT and not module.adjT
  return ('%s(%s)%s'):format(
    torch.type(module),
    table.concat(parts, ', '),
    silent and '' or ' without bias'
  )
end

-- add_methods, and the printed form.
function common.add_image_methods(class, axes)
  common.add_methods(class, axes)

  function class:__tostring__()
    return describe(self, axes)
  end
end

-- Sets the fields that the 2D convolutions have in common.
function common.set_spatial(module, nInputPlane, nOutputPlane, kW, kH, dW, dH, padW, padH)
  nn.Module.__init(module)
  planes.set(module, 'nInputPlane nOutputPlane kW kH', nInputPlane, nOutputPlane, kW, kH)
  planes.set(module, 'dW dH padW padH', dW or 1, dH or 1, padW or 0, padH or padW or 0)
end

-- Their `arguments`. Old models have one `padding`, or none.
function common.spatial_arguments(m, ...)
  if m.padding then
    m.padW, m.padH, m.padding = m.padding, m.padding, nil
  end
  return m.kW, m.kH, m.dW, m.dH, m.padW or 0, m.padH or 0, ...
end

-- Defines updateOutput again, so that it first gives a weight that is a matrix four dimensions.
function common.unfold_weights(class)
  local convolve = class.updateOutput

  function class:updateOutput(input)
    if self.weight:dim() == 2 then
      local sizes = torch.LongStorage({ self.nOutputPlane, -1, self.kH, self.kW })
      self.weight = self.weight:view(sizes)
      self.gradWeight = self.gradWeight and self.gradWeight:view(sizes)
    end
    return convolve(self, input)
  end
end

return common
