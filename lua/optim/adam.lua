-- optim.adam(opfunc, x [, config [, state]]) takes one step of Adam (Kingma and Ba, 2014).
--
-- opfunc(x) returns the value and the gradient. Returns x, changed in place, and {value}.
--
-- config: learningRate (1e-3), learningRateDecay (0), weightDecay (0), beta1 (0.9), beta2 (0.999),
-- epsilon (1e-8), which is added to the root before its bias is corrected, unlike PyTorch's.
-- state (by default, config): the step count t, the moments m and v, and the divisor denom.
local step = require('optim.step')

local fused = step.kernel('adam')

function optim.adam(opfunc, x, config, state)
  config = config or {}
  state = state or config
  local beta1, beta2 = step.number(config.beta1, 0.9), step.number(config.beta2, 0.999)
  local epsilon = step.number(config.epsilon, 1e-8)
  local value, gradient = step.evaluate('adam', opfunc, x)
  local m, v = step.buffer(state, 'm', gradient), step.buffer(state, 'v', gradient)
  local divisor = step.buffer(state, 'denom', gradient)
  local t = (state.t or 0) + 1
  local rate = step.rate(config, 1e-3, t - 1) * math.sqrt(1 - beta2 ^ t) / (1 - beta1 ^ t)
  if step.can_fuse(x, gradient) then
    local decay = step.number(config.weightDecay, 0)
    fused(x, gradient, decay, true, m, v, divisor, nil, rate, beta1, beta2, epsilon, 1, 1)
  else
    step.add_decay(gradient, x, config.weightDecay)
    m:mul(beta1):add(1 - beta1, gradient)
    v:mul(beta2):addcmul(1 - beta2, gradient, gradient)
    x:addcdiv(-rate, m, divisor:sqrt(v):add(epsilon))
  end
  state.t = t
  return x, { value }
end
