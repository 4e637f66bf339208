-- What the layers on sequences, images and volumes share. Their geometry is in fields named by a
-- prefix and an axis: kW, dH, padT.
local failure = require('nn.failure')
local passes = require('nn.passes')

local planes = {}

-- The axes, in the order of the constructors' arguments.
planes.TEMPORAL = { 'W' }
planes.SPATIAL = { 'W', 'H' }
planes.VOLUMETRIC = { 'T', 'W', 'H' }

-- input.THNN, for a backward pass.
function planes.backward_kernels(module, input, gradOutput)
  passes.tensor(module, gradOutput, 'gradOutput')
  return passes.kernels(module, input)
end

-- The dimension of the features of an input with `rank` more after it, and perhaps a batch before.
function planes.feature_dim(module, input, rank)
  local dim = torch.isTensor(input) and input:dim() - rank
  if dim ~= 1 and dim ~= 2 then
    failure.expected(module, input, 'a %dD or %dD tensor', rank + 1, rank + 2)
  end
  return dim
end

function planes.require_sizes(module, tensor, name, sizes)
  if not (torch.isTensor(tensor) and tensor:isSize(sizes)) then
    failure.expected(module, tensor, '%s of size %s', name, table.concat(sizes:totable(), 'x'))
  end
end

-- Sets the fields that `names` lists, separated by spaces, to the numbers that follow. Scripts pass
-- sizes from `arg` or the environment, so a number may be written as a string.
function planes.set(module, names, ...)
  local position = 0
  for name in names:gmatch('%S+') do
    position = position + 1
    local value = select(position, ...)
    module[name] = tonumber(value) or failure.expected(module, value, 'a number for %s', name)
  end
end

-- The fields of one prefix in their printed form, such as '3x3' or '2,2'.
function planes.join(module, axes, prefix, separator)
  local parts = {}
  for i, axis in ipairs(axes) do
    parts[i] = ('%d'):format(module[prefix .. axis])
  end
  return table.concat(parts, separator or ',')
end

-- Whether some field of one prefix is set to something other than `usual`.
function planes.differs(module, axes, prefix, usual)
  for _, axis in ipairs(axes) do
    if (module[prefix .. axis] or usual) ~= usual then
      return true
    end
  end
  return false
end

-- Gives a class the updateOutput and updateGradInput that call the THNN kernels of `name`.
-- `arguments(self, input)` returns those that follow the result. `prepare(self, input)`, if given,
-- runs before each forward pass.
function planes.delegate(class, name, arguments, prepare)
  local forward, backward = name .. '_updateOutput', name .. '_updateGradInput'

  function class:updateOutput(input)
    local kernel = passes.kernels(self, input)[forward]
    if prepare then
      prepare(self, input)
    end
    kernel(input, self.output, arguments(self, input))
    return self.output
  end

  function class:updateGradInput(input, gradOutput)
    if self.gradInput then
      local kernel = planes.backward_kernels(self, input, gradOutput)[backward]
      kernel(input, gradOutput, self.gradInput, arguments(self, input))
    end
    return self.gradInput
  end
end

return planes
