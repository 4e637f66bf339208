-- optim.adadelta(opfunc, x [, config [, state]]) takes one step of AdaDelta (Zeiler, 2012).
--
-- opfunc(x) returns the value and the gradient. Returns x, changed in place, and {value}.
--
-- config: rho (0.9), eps (1e-6), weightDecay (0).
-- state (by default, config): evalCounter, the mean squared gradient paramVariance and its root
-- paramStd, the last step delta, and the mean squared step accDelta.
local step = require('optim.step')

function optim.adadelta(opfunc, x, config, state)
  config = config or {}
  state = state or config
  local rho, epsilon = config.rho or 0.9, config.eps or 1e-6
  local value, gradient = step.evaluate('adadelta', opfunc, x)
  step.count(state)
  step.add_decay(gradient, x, config.weightDecay)
  local square = step.buffer(state, 'paramVariance', gradient)
  local past_steps = step.buffer(state, 'accDelta', gradient)
  square:mul(rho):addcmul(1 - rho, gradient, gradient)
  local root = step.buffer(state, 'paramStd', gradient):add(square, epsilon):sqrt()
  local delta = step.buffer(state, 'delta', gradient):add(past_steps, epsilon):sqrt()
  x:add(-1, delta:cdiv(root):cmul(gradient))
  past_steps:mul(rho):addcmul(1 - rho, delta, delta)
  return x, { value }
end
