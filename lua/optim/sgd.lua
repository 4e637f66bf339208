-- optim.sgd(opfunc, x [, config [, state]]) takes one step of stochastic gradient descent.
--
-- opfunc(x) returns the value and the gradient. Returns x, changed in place, and {value}.
--
-- config: learningRate (1e-3), learningRateDecay (0), weightDecay (0), momentum (0), dampening (the
-- momentum), nesterov (false); and the tensors learningRates and weightDecays, one per element.
-- state (by default, config): evalCounter, and the velocity dfdx.
local step = require('optim.step')

local fused = step.kernel('sgd')

local function composed(x, gradient, config, state, rate, momentum, dampening, first)
  if (config.weightDecay or 0) == 0 and config.weightDecays then
    gradient:add(step.buffer(state, 'decayParameters', x):cmul(config.weightDecays, x))
  end
  step.add_decay(gradient, x, config.weightDecay)
  local direction = gradient
  if momentum ~= 0 then
    local velocity = first and state.dfdx:copy(gradient)
      or state.dfdx:mul(momentum):add(1 - dampening, gradient)
    direction = config.nesterov and gradient:add(momentum, velocity) or velocity
  end
  if config.learningRates then
    direction = step.buffer(state, 'deltaParameters', x):copy(config.learningRates):cmul(direction)
  end
  x:add(-rate, direction)
end

function optim.sgd(opfunc, x, config, state)
  config = config or {}
  state = state or config
  local momentum, nesterov = step.number(config.momentum, 0), config.nesterov and true or false
  local dampening = step.number(config.dampening, momentum)
  if nesterov and not (momentum > 0 and dampening == 0) then
    error('Nesterov momentum requires a momentum and zero dampening', 2)
  end
  local value, gradient = step.evaluate('sgd', opfunc, x)
  local rate, first = step.rate(config, 1e-3, step.count(state)), not state.dfdx
  local velocity = momentum ~= 0 and step.buffer(state, 'dfdx', gradient) or nil
  if step.can_fuse(x, gradient) and not (config.learningRates or config.weightDecays) then
    local decay = step.number(config.weightDecay, 0)
    fused(x, gradient, decay, true, velocity, rate, momentum, dampening, nesterov, first)
  else
    composed(x, gradient, config, state, rate, momentum, dampening, first)
  end
  return x, { value }
end
