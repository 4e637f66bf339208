-- The torch.Cuda*Tensor and torch.Cuda*Storage classes. They are made as the host's are, and their
-- objects carry a device: a GPU, or under `--cuda=cpu` a mark on host memory.
local handles = require('luatorch.ffi.handles')
local native = require('luatorch.ffi.native')
local operands = require('luatorch.cuda.operands')
local support = require('luatorch.ffi.support')
local THNN = require('nn.THNN')
local raise = require('luatorch.errors').raise

local HOST_AS_CUDA, CURRENT_DEVICE = -1, 0x7fff -- as in luatorch.h

local types = {
  on_host = require('luatorch.cuda').mode == 'cpu',
  twins = {}, -- the host's class -> the Cuda class
}
types.device = types.on_host and HOST_AS_CUDA or CURRENT_DEVICE

local function define(owner, element)
  local cuda = require('torch.' .. owner:lower()).define(element, types.device)
  local host = support.classes[support.class_name(owner, element, 0)]
  types.twins[host], support.either[cuda.__typename] = cuda, { [host] = true, [cuda] = true }
  if types.on_host then
    handles.kinds[host].accepts[cuda], handles.kinds[cuda].accepts[host] = true, true
  end
  require('torch.t7.tensors').install(cuda)
  return cuda
end

local tensor_classes = {}
for _, element in ipairs(handles.ELEMENTS) do
  define('Storage', element)
  tensor_classes[element.name] = define('Tensor', element)
end
require('luatorch.bridge.host').import('cuda').register_methods()
require('torch.header').extend_element_size()
require('luatorch.rocks.native').share_with_cuda()

local function adapt_operands(functions)
  for name, adapt in pairs(operands) do
    local op = rawget(functions, name)
    functions[name] = op and function(...)
      return adapt(op, ...)
    end
  end
end

local function get_device(object)
  local device = handles.storage_header(object).device
  if types.on_host then
    return cutorch.getDevice()
  end
  return device == CURRENT_DEVICE and 0 or device
end

for _, cuda in pairs(types.twins) do
  function cuda.getDevice(object)
    support.check_self(object, cuda)
    return get_device(object)
  end
end

-- The back end moves an empty result to its inputs' device, which a host class cannot follow.
local function refusing_host_results(name, kernel)
  local written = native.written('THNN.' .. name)
  return function(...)
    for i = 1, #written do
      local class = getmetatable((select(written[i], ...)))
      if types.twins[class] then
        local problem = '%s: the layer has a %s, but was given a Cuda tensor: call its cuda()'
        raise(problem, name, class.__typename)
      end
    end
    return kernel(...)
  end
end

local function layer_kernels(of_host)
  return setmetatable({}, {
    __index = function(kernels, name)
      local kernel = of_host[name]
      local is_native = kernel and not types.on_host and native.exists('THNN.' .. name)
      kernels[name] = is_native and refusing_host_results(name, kernel) or kernel
      return rawget(kernels, name)
    end,
  })
end

for name, cuda in pairs(tensor_classes) do
  adapt_operands(cuda)
  adapt_operands(cuda.torch)
  cuda.__indexType = 'torch.CudaLongTensor'
  if name == 'Float' or name == 'Double' or name == 'Half' and not types.on_host then
    local of_host = THNN.kernels[name == 'Double' and 'torch.DoubleTensor' or 'torch.FloatTensor']
    cuda.THNN = layer_kernels(of_host)
    THNN.kernels[cuda.__typename] = cuda.THNN
  end
end

local Variable = support.classes['torch.autograd.Variable']
if Variable and Variable.__extend then
  Variable.__extend(tensor_classes.Float)
  Variable.__extend(tensor_classes.Double)
end

function tensor_classes.Float.__restore(objects)
  require('luatorch.cuda.restore')(objects)
end

for tensor_class in pairs(support.AnyTensor) do
  tensor_class.copyAsync = tensor_class.copy
  for _, cuda in pairs(tensor_classes) do
    local name = cuda.__typename
    tensor_class['cuda' .. name:match('Cuda(.*)Tensor')] = function(x)
      return x:type(name)
    end
  end
end

return types
