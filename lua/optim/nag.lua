-- optim.nag(opfunc, x [, config [, state]]) takes one step of Nesterov's accelerated gradient, in the
-- form of Sutskever et al. (2013): the gradient is taken after the momentum has moved x.
--
-- opfunc(x) returns the value and the gradient. Returns x, changed in place, and {value}.
--
-- config: learningRate (1e-3), learningRateDecay (0), weightDecay (0), momentum (0.9); and the tensor
-- learningRates, one per element.
-- state (by default, config): evalCounter, and the velocity dfdx.
local step = require('optim.step')

function optim.nag(opfunc, x, config, state)
  config = config or {}
  state = state or config
  local momentum = config.momentum or 0.9
  if momentum <= 0 then
    error('Momentum must be positive for Nesterov Accelerated Gradient', 2)
  elseif state.dfdx then
    x:add(momentum, state.dfdx)
  end
  local value, direction = step.evaluate('nag', opfunc, x)
  local rate = step.rate(config, 1e-3, step.count(state))
  step.add_decay(direction, x, config.weightDecay)
  if config.learningRates then
    direction = step.buffer(state, 'deltaParameters', x):copy(config.learningRates):cmul(direction)
  end
  step.buffer(state, 'dfdx', direction):mul(momentum):add(-rate, direction)
  x:add(-rate, direction)
  return x, { value }
end
