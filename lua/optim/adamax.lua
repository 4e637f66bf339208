-- optim.adamax(opfunc, x [, config [, state]]) takes one step of AdaMax (Kingma and Ba, 2014).
--
-- opfunc(x) returns the value and the gradient. Returns x, changed in place, and {value}.
--
-- config: learningRate (2e-3), beta1 (0.9), beta2 (0.999), epsilon (1e-38), weightDecay (0).
-- state (by default, config): the step count t, the mean gradient m, its decaying largest size u,
-- and max, whose two rows are the candidates for u.
local step = require('optim.step')

function optim.adamax(opfunc, x, config, state)
  config = config or {}
  state = state or config
  local beta1, beta2 = config.beta1 or 0.9, config.beta2 or 0.999
  local value, gradient = step.evaluate('adamax', opfunc, x)
  step.add_decay(gradient, x, config.weightDecay)
  state.max = state.max or x.new(2, unpack(gradient:size():totable()))
  local decayed, current = state.max:narrow(1, 1, 1), state.max[2]
  local m, u = step.buffer(state, 'm', gradient), step.buffer(state, 'u', decayed)
  state.t = (state.t or 0) + 1
  m:mul(beta1):add(1 - beta1, gradient)
  u:cmax(decayed:mul(u, beta2), current:abs(gradient):add(config.epsilon or 1e-38))
  x:addcdiv(-(config.learningRate or 2e-3) / (1 - beta1 ^ state.t), m, u)
  return x, { value }
end
