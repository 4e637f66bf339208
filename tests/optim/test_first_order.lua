local check = require('check')
require('optim')

local SIZE = 37 -- whole vectors and a tail

local function tuned(extra)
  extra.learningRate, extra.learningRateDecay, extra.weightDecay =
    0.1, 0.25, extra.weightDecay or 0.5
  return extra
end

local CONFIGS = {
  sgd = {
    tuned({}),
    tuned({ momentum = 0.5 }),
    tuned({ momentum = 0.5, dampening = 0, nesterov = true }),
    tuned({ momentum = 0.5, weightDecay = 0, learningRates = 1, weightDecays = 2 }),
  },
  nag = { tuned({ momentum = 0.5 }), tuned({ learningRates = 1 }) },
  asgd = { { eta0 = 0.1, lambda = 0.5, alpha = 0.5, t0 = 1 } },
  adagrad = { tuned({}) },
  adadelta = { tuned({ rho = 0.5, eps = 0.1 }) },
  adam = { tuned({ beta1 = 0.5, beta2 = 0.7, epsilon = 0.1 }) },
  adamax = { tuned({ beta1 = 0.5, beta2 = 0.7, epsilon = 0.1 }) },
  rmsprop = { tuned({ alpha = 0.5, epsilon = 0.1, initialMean = 1 }) },
  rprop = {
    {
      niter = 3,
      stepsize = 0.7,
      stepsizemax = 0.6,
      stepsizemin = 0.2,
      etaplus = 1.1,
      etaminus = 0.4,
    },
  },
}

-- Five steps on a quartic bowl. Returns the last results, the gradient and the state.
local function descend(method, settings, x, shares_state)
  local config = {}
  for name, value in pairs(settings) do
    local is_seed = name == 'learningRates' or name == 'weightDecays'
    config[name] = is_seed and check.sample(value, SIZE):abs():typeAs(x) or value
  end
  local state, gradient, results = shares_state and config or {}, x.new(x:size())
  local function objective(at)
    gradient:cmul(at, at):cmul(at):add(at)
    return gradient[1], gradient
  end
  for _ = 1, 5 do
    results = { optim[method](objective, x, config, not shares_state and state or nil) }
  end
  -- Torch7's scratch space: masks, and memory that it never initialises.
  state.psign, state.nsign, state.zsign, state.dminmax = nil, nil, nil, nil
  state.tmp = method ~= 'asgd' and state.tmp or nil
  return { results, gradient, state }
end

for method, configs in pairs(CONFIGS) do
  check.test(method, function()
    check.recorded(descend(method, {}, check.sample(1, SIZE), true))
    for _, config in ipairs(configs) do
      check.recorded(descend(method, config, check.sample(1, SIZE)))
    end
    check.recorded(descend(method, configs[1], check.sample(1, SIZE):float())[1])
  end)
end

for _, method in ipairs({ 'sgd', 'adam', 'rmsprop', 'adagrad' }) do
  check.own(method .. ' fused gives the bits of its composed form', function()
    local step = require('optim.step')
    local fused_types = step.fused_types
    for _, config in ipairs(CONFIGS[method]) do
      for _, start in ipairs({ check.sample(2, SIZE, 2), check.sample(2, SIZE, 2):float() }) do
        local strided = descend(method, config, start:clone():select(2, 1))
        local dense = descend(method, config, start:select(2, 1):clone())
        step.fused_types = {}
        local composed = descend(method, config, start:select(2, 1):clone())
        step.fused_types = fused_types
        check.equal(dense, composed)
        check.equal(strided, composed)
      end
    end
  end)

  check.own(method .. ' refuses a wrong gradient, and leaves x', function()
    local x = torch.Tensor({ 1, 2 })
    for text, gradient in pairs({
      ['a gradient'] = 1,
      ['size'] = torch.ones(3),
      ['Float'] = x:float(),
    }) do
      check.fails(text, optim[method], function()
        return 0, gradient
      end, x)
    end
    check.equal(x, { 1, 2 })
  end)
end

check.test('a gradient that is x itself', function()
  local x = check.sample(3, 4)
  check.recorded((optim.sgd(function()
    return 0, x
  end, x, tuned({}))))
end)

check.test('settings may be written as strings', function()
  for _, method in ipairs({ 'sgd', 'adagrad', 'adam', 'rmsprop' }) do
    local settings, texts = CONFIGS[method][method == 'sgd' and 2 or 1], {}
    for name, value in pairs(settings) do
      texts[name] = tostring(value)
    end
    local expected = descend(method, settings, check.sample(1, SIZE))[1]
    check.equal(descend(method, texts, check.sample(1, SIZE))[1], expected)
  end
end)
