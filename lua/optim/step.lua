-- What the first-order methods share.
local native = require('luatorch.ffi.native')

local step = {}

-- The tensor classes that native/optim has kernels for. Others take the composed form.
step.fused_types = {
  ['torch.CudaTensor'] = true,
  ['torch.CudaDoubleTensor'] = true,
  ['torch.FloatTensor'] = true,
  ['torch.DoubleTensor'] = true,
}

function step.kernel(name)
  return native.bind('optim_' .. name, 'optim.' .. name)
end

-- A setting as the number that a kernel needs. In Torch7 it may be written as a string.
function step.number(value, default)
  return (value or default) + 0
end

-- A gradient that is `x` itself changes as `x` does, which only the composed form follows.
function step.can_fuse(x, gradient)
  return step.fused_types[torch.typename(x)] and not rawequal(x, gradient)
end

-- Calls the objective, and returns its value and gradient.
function step.evaluate(method, opfunc, x)
  local value, gradient = opfunc(x)
  if not torch.isTensor(gradient) then
    local problem = 'optim.%s: the function must return a value and a gradient, got %s and %s'
    error(problem:format(method, torch.type(value), torch.type(gradient)), 3)
  end
  return value, gradient
end

-- state[name], which starts as a tensor shaped like `like` and filled with `value`, or 0.
function step.buffer(state, name, like, value)
  if not state[name] then
    state[name] = like.new():resizeAs(like):fill(value or 0)
  end
  return state[name]
end

function step.add_decay(gradient, x, decay)
  if decay and decay ~= 0 then
    gradient:add(decay, x)
  end
end

-- The learning rate after `count` steps.
function step.rate(config, default, count)
  return (config.learningRate or default) / (1 + count * (config.learningRateDecay or 0))
end

-- Counts a step in state.evalCounter, and returns how many came before it.
function step.count(state)
  local before = state.evalCounter or 0
  state.evalCounter = before + 1
  return before
end

return step
