-- optim.adagrad(opfunc, x [, config [, state]]) takes one step of AdaGrad (Duchi et al., 2011).
--
-- opfunc(x) returns the value and the gradient. Returns x, changed in place, and {value}.
--
-- config: learningRate (1e-3), learningRateDecay (0), weightDecay (0).
-- state (by default, config): evalCounter, the summed squares paramVariance, the divisor paramStd.
local step = require('optim.step')

local fused = step.kernel('adagrad')

local EPSILON = 1e-10

function optim.adagrad(opfunc, x, config, state)
  config = config or {}
  state = state or config
  local value, gradient = step.evaluate('adagrad', opfunc, x)
  local rate = step.rate(config, 1e-3, step.count(state))
  local sum = step.buffer(state, 'paramVariance', gradient)
  local divisor = step.buffer(state, 'paramStd', gradient)
  if step.can_fuse(x, gradient) then
    fused(x, gradient, step.number(config.weightDecay, 0), true, sum, divisor, rate, EPSILON)
  else
    step.add_decay(gradient, x, config.weightDecay)
    sum:addcmul(1, gradient, gradient)
    x:addcdiv(-rate, gradient, divisor:sqrt(sum):add(EPSILON))
  end
  return x, { value }
end
