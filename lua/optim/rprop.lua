-- optim.rprop(opfunc, x [, config [, state]]) takes steps of Rprop (Riedmiller and Braun, 1993). Each
-- element has its own step size, which grows while its gradient keeps its sign.
--
-- opfunc(x) returns the value and the gradient. Returns x, changed in place, and the values.
--
-- config: stepsize (0.1), etaplus (1.2), etaminus (0.5), stepsizemax (50), stepsizemin (1e-6), and
-- the number of steps niter (1).
-- state (by default, config): the last gradient delta, and stepsize, which becomes a tensor.
local step = require('optim.step')

local function take_step(x, gradient, config, state)
  if not state.delta then
    state.stepsize = x.new():resizeAs(gradient):fill(config.stepsize or 0.1)
  end
  local previous, sign = step.buffer(state, 'delta', gradient), step.buffer(state, 'sign', gradient)
  local agreement = sign:cmul(gradient, previous)
  local kept, reversed = agreement:gt(0), agreement:lt(0)
  local factor = sign:fill(1):maskedFill(kept, config.etaplus or 1.2)
  factor:maskedFill(reversed, config.etaminus or 0.5)
  state.stepsize:cmul(factor):clamp(config.stepsizemin or 1e-6, config.stepsizemax or 50)
  -- An element that has overshot rests for a step.
  previous:copy(gradient:maskedFill(reversed, 0))
  x:addcmul(-1, sign:sign(gradient), state.stepsize)
end

function optim.rprop(opfunc, x, config, state)
  config = config or {}
  state = state or config
  local values = {}
  for i = 1, config.niter or 1 do
    local value, gradient = step.evaluate('rprop', opfunc, x)
    values[i] = value
    take_step(x, gradient, config, state)
  end
  return x, values
end
