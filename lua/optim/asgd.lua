-- optim.asgd(opfunc, x [, config [, state]]) takes one step of averaged stochastic gradient descent.
--
-- opfunc(x) returns the value and the gradient. Returns x, changed in place, {value}, and the
-- average of x over the steps since t0.
--
-- config, which receives its defaults: the learning rate eta0 (1e-4), the decay lambda (1e-4), the
-- power alpha (0.75) at which the rate falls, and t0 (1e6).
-- state (by default, config): the step count t, the rate eta_t, the average ax and its weight mu_t.
local step = require('optim.step')

local DEFAULTS = { eta0 = 1e-4, lambda = 1e-4, alpha = 0.75, t0 = 1e6 }

function optim.asgd(opfunc, x, config, state)
  config = config or {}
  state = state or config
  for name, default in pairs(DEFAULTS) do
    config[name] = config[name] or default
  end
  local rate, weight = state.eta_t or config.eta0, state.mu_t or 1
  local value, gradient = step.evaluate('asgd', opfunc, x)
  x:mul(1 - config.lambda * rate):add(-rate, gradient)
  local average, change = step.buffer(state, 'ax', x), step.buffer(state, 'tmp', x)
  if weight == 1 then
    average:copy(x)
  else
    average:add(change:add(x, -1, average):mul(weight))
  end
  state.t = (state.t or 0) + 1
  state.eta_t = config.eta0 / (1 + config.lambda * config.eta0 * state.t) ^ config.alpha
  state.mu_t = 1 / math.max(1, state.t - config.t0)
  return x, { value }, average
end
