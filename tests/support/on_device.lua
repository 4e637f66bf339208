-- Makes the op, layer and criterion records do their work on Cuda tensors. Arguments and results
-- cross at the outermost call, so the records compare host values with Torch7's as usual.
require('cunn')
local layers = require('layers')

local on_device = {}

local function mapped(value, convert)
  if torch.isTensor(value) then
    return convert(value)
  elseif torch.type(value) ~= 'table' then
    return value
  end
  local result = {}
  for key, item in pairs(value) do
    result[key] = mapped(item, convert)
  end
  return result
end

local function cuda_name(name)
  return (name:gsub('%.', '.Cuda'):gsub('CudaFloat', 'Cuda'))
end

local function host_name(name)
  return (name:gsub('CudaTensor', 'FloatTensor'):gsub('Cuda', ''))
end

local function there(value)
  return mapped(value, function(x)
    return x:type(cuda_name(x:type()))
  end)
end

local function back(value)
  return mapped(value, function(x)
    return x:type(host_name(x:type()))
  end)
end

function layers.moved(module)
  module:type('torch.CudaDoubleTensor')
  local moved, input = {}, nil
  function moved.forward(_, given)
    input = there(given)
    return back(module:forward(input))
  end
  function moved.backward(_, _, gradOutput)
    return back(module:backward(input, there(gradOutput)))
  end
  function moved.zeroGradParameters()
    module:zeroGradParameters()
  end
  function moved.parameters()
    local weights, gradients = module:parameters()
    return back(weights), back(gradients)
  end
  return moved
end

-- What an op gives for a sample, or nil if it fails.
function on_device.try(op, arguments)
  local callee = op.call and torch[op.name] or function(x, ...)
    return x[op.name](x, ...)
  end
  arguments = there(arguments)
  if op.name == 'geometric' and type(arguments[2]) == 'number' then
    arguments[2] = 1 - arguments[2] -- as cutorch means it
  elseif op.name == 'set' and torch.isStorage(arguments[2]) then
    local source = arguments[2]
    arguments[2] = torch.getmetatable(cuda_name(torch.type(source))).new(#source):copy(source)
  end
  return back((op:try(arguments, function(...)
    torch.setdefaulttensortype(cuda_name(torch.getdefaulttensortype()))
    local results = table.pack(callee(...))
    cutorch.synchronize()
    results[1] = type(results[1]) == 'string' and host_name(results[1]) or results[1]
    return unpack(results, 1, results.n)
  end)))
end

local forward, backward, depth = nn.Criterion.forward, nn.Criterion.backward, 0

local function leave(ok, ...)
  depth = depth - 1
  return ok and back({ ... }) or error((...), 0)
end

for name, pass in pairs({ forward = forward, backward = backward }) do
  nn.Criterion[name] = function(self, input, ...)
    local first = input
    while torch.type(first) == 'table' do
      first = first[1]
    end
    if depth > 0 or not torch.isTensor(first) then
      return pass(self, input, ...)
    end
    local results = { pass(self, input, ...) }
    local twin, arguments = self:clone():type(cuda_name(first:type())), there({ input, ... })
    depth = depth + 1
    local found = leave(pcall(function()
      forward(twin, unpack(arguments))
      return pass(twin, unpack(arguments))
    end))
    return unpack(found, 1, #results)
  end
end

return on_device
