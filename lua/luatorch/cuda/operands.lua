-- The operand types that GPU scripts pass and the declared ops refuse. Early versions of cutorch had only
-- the CudaTensor, which therefore serves as index, as mask and as the result of a comparison.
local either = require('luatorch.ffi.support').either
local typename = require('luatorch.class').typename

local is_tensor = torch.isTensor

-- op name -> function(op, ...), which calls `op` with arguments that it takes.
local operands = {}

local function define(names, adapter)
  for name in names:gmatch('%S+') do
    operands[name] = adapter
  end
end

-- Whether `value` has the Cuda type `name`, or its twin on the host.
local function is_either(name, value)
  return either[name][getmetatable(value)]
end

local function as(name, value)
  return is_tensor(value) and not is_either(name, value) and value:type(name) or value
end

local function index(value)
  return as('torch.CudaLongTensor', value)
end

local function mask(value)
  return as('torch.CudaByteTensor', value)
end

define('index gather indexCopy indexAdd indexFill scatter', function(op, a, b, c, d)
  if type(b) == 'number' then
    return op(a, b, index(c), d)
  end
  return op(a, b, c, index(d))
end)

define('maskedFill maskedCopy', function(op, x, selected, source)
  return op(x, mask(selected), source)
end)

define('maskedSelect', function(op, a, b, c)
  if c == nil then
    return op(a, mask(b))
  end
  return op(a, b, mask(c))
end)

local function store(given, computed)
  return rawequal(given, computed) and given or given:resizeAs(computed):copy(computed)
end

local function index_result(given)
  return typename(given) == 'torch.CudaLongTensor' and given or torch.CudaLongTensor()
end

define('max min sort topk kthvalue median mode', function(op, values, indices, x, ...)
  if not (is_tensor(indices) and is_tensor(x)) then
    return op(values, indices, x, ...)
  end
  local _, computed = op(values, index_result(indices), x, ...)
  return values, store(indices, computed)
end)

define('multinomial', function(op, out, weights, ...)
  if not (is_tensor(out) and is_tensor(weights)) then
    return op(out, weights, ...)
  end
  return store(out, torch.multinomial(weights, ...))
end)

-- cutorch's p is the chance of success, and the host's is that of failure.
define('geometric', function(op, x, p, ...)
  return op(x, is_tensor(x) and type(p) == 'number' and 1 - p or p, ...)
end)

local COUNTING = { ['torch.CudaByteTensor'] = true, ['torch.CudaLongTensor'] = true }

-- A comparison's result or a tensor of indices, as a CudaTensor.
local function real(value)
  return COUNTING[typename(value)] and value:cuda() or value
end

local function is_real(value)
  return typename(value) == 'torch.CudaTensor'
end

define('add csub cmul cdiv cmax cmin addcmul addcdiv dot', function(op, a, b, c, d, e, ...)
  if is_real(a) then
    return op(a, real(b), real(c), real(d), real(e), ...)
  end
  return op(a, b, c, d, e, ...)
end)

for name in ('eq ne lt le gt ge'):gmatch('%S+') do
  operands[name] = function(op, a, b, c, ...)
    if
      c == nil and (is_real(a) and COUNTING[typename(b)] or is_real(b) and COUNTING[typename(a)])
    then
      return torch[name](real(a), real(b))
    end
    return op(a, b, c, ...)
  end
end

return operands
