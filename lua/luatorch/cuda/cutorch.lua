-- The cutorch package on the CPU: one device, which every device number names, and no queue.
local raise = require('luatorch.errors').raise

require('luatorch.bridge.host').import('cuda').announce()
require('luatorch.cuda.types')

_G.cutorch = { hasHalf = false }

local device, stream, stream_count = 1, 0, 0

function cutorch.setDevice(number)
  if not (tonumber(number) and tonumber(number) >= 1) then
    raise('setDevice: invalid device ordinal %s: devices count from 1', tostring(number))
  end
  device = tonumber(number)
end

function cutorch.getDevice()
  return device
end

function cutorch.getDeviceCount()
  return 1
end

local function leave_device(previous, ok, ...)
  device = previous
  if not ok then
    error((...), 0)
  end
  return ...
end

function cutorch.withDevice(number, body)
  local previous = device
  cutorch.setDevice(number)
  return leave_device(previous, pcall(body))
end

-- The machine's free and total memory, in bytes.
function cutorch.getMemoryUsage()
  return require('luatorch.bridge.host').import('cuda').memory()
end

function cutorch.getDeviceProperties()
  local free, total = cutorch.getMemoryUsage()
  return {
    name = 'CPU (luatorch --cuda=cpu)',
    major = 0,
    minor = 0,
    multiProcessorCount = torch.getnumcores(),
    freeGlobalMem = free,
    totalGlobalMem = total,
  }
end

function cutorch.reserveStreams(count)
  stream_count = math.max(stream_count, count)
end

function cutorch.getNumStreams()
  return stream_count
end

function cutorch.setStream(number)
  stream = number
end

function cutorch.setDefaultStream()
  stream = 0
end

function cutorch.getStream()
  return stream
end

-- Every op has finished when it returns, so there is never anything to wait for.
for name in
  ([[synchronize synchronizeAll streamSynchronize streamWaitFor streamWaitForMultiDevice
  streamBarrier streamBarrierMultiDevice]]):gmatch('%S+')
do
  cutorch[name] = function() end
end

function cutorch.isCachingAllocatorEnabled()
  return false
end

cutorch.setHeapTracking = torch.setheaptracking

-- Cuda tensors draw from torch's own generator. A device number after the value is dropped.
for _, name in ipairs({ 'manualSeed', 'setRNGState' }) do
  cutorch[name] = function(value)
    torch[name](value)
  end
end
for _, name in ipairs({ 'seed', 'initialSeed', 'getRNGState' }) do
  cutorch[name] = function()
    return torch[name]()
  end
end
cutorch.manualSeedAll, cutorch.seedAll = cutorch.manualSeed, cutorch.seed

cutorch.createCudaHostTensor = torch.FloatTensor.new
for _, element in ipairs(require('luatorch.ffi.handles').ELEMENTS) do
  cutorch['createCudaHost' .. element.name .. 'Tensor'] = torch[element.name .. 'Tensor'].new
end

return cutorch
