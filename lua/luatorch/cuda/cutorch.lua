-- The cutorch package. A device runs its work in the order in which it was given, whatever the
-- stream or the thread, so there is never another stream to wait for.
local handles = require('luatorch.ffi.handles')
local service = require('luatorch.bridge.host').import('cuda')
local types = require('luatorch.cuda.types')
local raise = require('luatorch.errors').raise

local machine = service.machine()

_G.cutorch = { hasHalf = not types.on_host }

local function checked_device(name, number)
  local device = tonumber(number or cutorch.getDevice())
  local last = types.on_host and math.huge or machine.count()
  if not (device and device >= 1 and device <= last and device % 1 == 0) then
    local message = '%s: invalid device ordinal %s: devices count from 1, and there are %d'
    raise(message, name, tostring(number), machine.count())
  end
  return device
end

function cutorch.setDevice(number)
  machine.select(checked_device('setDevice', number or 'nil'))
end

function cutorch.getDevice()
  return machine.current()
end

function cutorch.getDeviceCount()
  return machine.count()
end

local function leave_device(previous, ok, ...)
  cutorch.setDevice(previous)
  if not ok then
    error((...), 0)
  end
  return ...
end

function cutorch.withDevice(number, body)
  local previous = cutorch.getDevice()
  cutorch.setDevice(number)
  return leave_device(previous, pcall(body))
end

-- The free and total memory, in bytes.
function cutorch.getMemoryUsage(number)
  return machine.memory(checked_device('getMemoryUsage', number))
end

function cutorch.getDeviceProperties(number)
  local properties = machine.properties(checked_device('getDeviceProperties', number))
  properties.freeGlobalMem, properties.totalGlobalMem = cutorch.getMemoryUsage(number)
  return properties
end

-- Waits for the work given so far, and raises the error of any index that was out of range.
function cutorch.synchronize()
  machine.synchronize(cutorch.getDevice())
end
cutorch.streamSynchronize = cutorch.synchronize

function cutorch.synchronizeAll()
  for device = 1, machine.count() do
    machine.synchronize(device)
  end
end

-- A table from the name of each kernel that has run on host copies to how often it has.
function cutorch.hostFallbacks()
  return service.host_fallbacks()
end

-- cutorch.configure(name [, value])
-- Returns a setting of the back end, and changes it if given a value. docs/gpu.md lists them.
function cutorch.configure(name, value)
  return machine.configure(name, value)
end

-- Defines the functions that reserve, choose and report numbered streams or BLAS handles.
local function define_numbered(name, first)
  local count, chosen = first, first
  cutorch['reserve' .. name .. 's'] = function(wanted)
    count = math.max(count, wanted)
  end
  cutorch['getNum' .. name .. 's'] = function()
    return count
  end
  cutorch['set' .. name] = function(number)
    chosen = number
  end
  cutorch['get' .. name] = function()
    return chosen
  end
end
define_numbered('Stream', 0)
define_numbered('BlasHandle', 1)

function cutorch.setDefaultStream()
  cutorch.setStream(0)
end

local function already_ordered() end

for name in
  ([[streamWaitFor streamWaitForMultiDevice streamBarrier streamBarrierMultiDevice deviceReset
  setPeerToPeerAccess setKernelPeerToPeerAccess]]):gmatch('%S+')
do
  cutorch[name] = already_ordered
end

-- cutorch.Event()
-- Marks the work given so far. `waitOn` makes later work wait for it, as it always does here.
local Event = torch.class('cutorch.Event')
Event.waitOn = already_ordered

function cutorch.getPeerToPeerAccess(from, to)
  return checked_device('getPeerToPeerAccess', from) == checked_device('getPeerToPeerAccess', to)
end

function cutorch.getKernelPeerToPeerAccess()
  return false
end

for _, name in ipairs({
  'isCachingAllocatorEnabled',
  'hasHalfInstructions',
  'hasFastHalfInstructions',
}) do
  cutorch[name] = function()
    return not types.on_host
  end
end

function cutorch.getRuntimeVersion()
  return machine.version()
end
cutorch.getDriverVersion = cutorch.getRuntimeVersion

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
for _, element in ipairs(handles.ELEMENTS) do
  cutorch['createCudaHost' .. element.name .. 'Tensor'] = torch[element.name .. 'Tensor'].new
end

return cutorch
