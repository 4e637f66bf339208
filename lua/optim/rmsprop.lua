-- optim.rmsprop(opfunc, x [, config [, state]]) takes one step of RMSprop.
--
-- opfunc(x) returns the value and the gradient. Returns x, changed in place, and {value}.
--
-- config: learningRate (1e-2), alpha (0.99), epsilon (1e-8), weightDecay (0), initialMean (0).
-- state (by default, config): the mean squared gradient m, and the divisor tmp.
local step = require('optim.step')

local fused = step.kernel('rmsprop')

function optim.rmsprop(opfunc, x, config, state)
  config = config or {}
  state = state or config
  local rate, alpha = step.number(config.learningRate, 1e-2), step.number(config.alpha, 0.99)
  local epsilon = step.number(config.epsilon, 1e-8)
  local value, gradient = step.evaluate('rmsprop', opfunc, x)
  local square = step.buffer(state, 'm', gradient, config.initialMean)
  local divisor = step.buffer(state, 'tmp', gradient)
  if step.can_fuse(x, gradient) then
    local decay = step.number(config.weightDecay, 0)
    fused(x, gradient, decay, true, square, divisor, nil, nil, rate, alpha, epsilon, 0)
  else
    step.add_decay(gradient, x, config.weightDecay)
    square:mul(alpha):addcmul(1 - alpha, gradient, gradient)
    x:addcdiv(-rate, gradient, divisor:sqrt(square):add(epsilon))
  end
  return x, { value }
end
