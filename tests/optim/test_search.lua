local check = require('check')
local capture = paths.dofile('../packages/capture.lua')
require('optim')

local T = torch.Tensor

local function rosenbrock(x)
  local a, b = x[1], x[2]
  return 100 * (b - a * a) ^ 2 + (1 - a) ^ 2,
    T({ -400 * a * (b - a * a) - 2 * (1 - a), 200 * (b - a * a) })
end

-- Not convex, and it hands back the same gradient tensor each time, as networks do.
local shared_gradient = T(2)
local function ripples(x)
  return x:dot(x) / 20 + torch.sin(x):sum(), shared_gradient:cos(x):add(0.1, x)
end

local function value_only(x)
  return (rosenbrock(x))
end

-- Records what a method returns and prints, from several starting points.
local function record_runs(method, make_config)
  for _, objective in ipairs({ rosenbrock, ripples }) do
    for seed = 1, 3 do
      local x, config, results = check.sample(seed, 2) * 2, make_config(), {}
      local text = capture(function()
        for call = 1, 2 do
          local _, values, evaluations = optim[method](objective, x, config)
          -- Once the search has converged, rounding decides the count.
          evaluations = (call == 1 or method ~= 'cg') and evaluations
          results[call] =
            { x:clone(), values[#values], #values, evaluations, config.nIter, config.funcEval }
        end
      end)
      check.equal(#results, 2)
      check.recorded({ results, (text:gsub('<optim.lbfgs> \t(%a+ %a+)[^\n]*', '%1')) }, 1e-6)
    end
  end
end

check.test('lbfgs', function()
  record_runs('lbfgs', function()
    return { maxIter = 6, learningRate = 0.5, nCorrection = 3, verbose = true }
  end)
end)

check.test('lbfgs with a line search', function()
  for _, options in ipairs({ {}, { c2 = 0.1 }, { c2 = 0.01, maxIter = 2 } }) do
    record_runs('lbfgs', function()
      local rate = options.c2 and 0.05 or 1
      return {
        maxIter = 8,
        learningRate = rate,
        lineSearch = optim.lswolfe,
        lineSearchOptions = options,
      }
    end)
  end
end)

check.test('lswolfe tries the steps that Torch7 does when the first overshoots', function()
  for _, is_shared in ipairs({ false, true }) do
    for seed = 1, 4 do
      local tried = {}
      local function objective(x)
        local value, gradient = ripples(x)
        tried[#tried + 1] = x[1]
        return value, is_shared and gradient or gradient:clone()
      end
      local config = { maxIter = 2, learningRate = 10 * seed, lineSearch = optim.lswolfe }
      optim.lbfgs(objective, check.sample(seed, 2), config)
      check.recorded(tried, 1e-6)
    end
  end
end)

check.test('cg', function()
  for _, config in ipairs({
    {},
    { maxEval = 4 },
    { maxIter = 2 },
    { maxIter = 1, maxEval = 9 },
    { sig = 0.1, ext = 9 },
  }) do
    record_runs('cg', function()
      return setmetatable({}, { __index = config })
    end)
  end
end)

check.test('polyinterp', function()
  local points = T({ { 0, 1, -1 }, { 1, 2, 4 }, { 2, 9, 11 } })
  check.recorded({ optim.polyinterp(points) })
  check.recorded({ optim.polyinterp(points[{ { 1, 2 } }]) })
  check.recorded({ optim.polyinterp(points[{ { 1, 2 } }], 0.5, 3) })
  check.recorded({ optim.polyinterp(T({ { 0, 1, -1 }, { 1, -1, -4 } }), 2, 5) })
  check.recorded({ optim.polyinterp(T({ { 0, 1, -1 }, { 1, 0.5, -1 } })) })
end)

check.test('checkgrad', function()
  check.recorded({ optim.checkgrad(rosenbrock, T({ 0.5, 2 }), 0.1) })
end)

check.test('FistaLS', function()
  local target = check.sample(1, 5)
  local function smooth(x)
    local error = x - target
    return error:dot(error), error * 2
  end
  local function penalty(x)
    return 0.5 * x:norm(1)
  end
  local function shrink(x, L)
    x:add(-1, torch.clamp(x, -0.5 / L, 0.5 / L))
  end
  for _, params in ipairs({
    {},
    { doFistaUpdate = true, L = 9, maxiter = 6 },
    { maxline = 2, maxiter = 4 },
  }) do
    local x = torch.ones(5)
    check.recorded({ x, optim.FistaLS(smooth, penalty, shrink, x, params) })
    check.recorded(params.L)
  end
end)

check.test('de', function()
  local config = { popsize = 10, scaleFactor = 0.6, crossoverRate = 0.7, maxFEs = 300 }
  check.recorded({ optim.de(value_only, T(2), config) })
end)

check.test('cmaes', function()
  for _, config in ipairs({
    { maxEval = 60, verb_disp = 4 },
    { ftarget = 1, popsize = 9, verb_disp = 0 },
  }) do
    config.sigma = 0.3
    torch.manualSeed(1)
    local results
    local text = capture(function()
      results = { optim.cmaes(value_only, T({ -1.2, 1 }), config) }
    end)
    check.recorded({ results, (text:gsub('(%.%d%d%d%d)%d+', '%1')) })
  end
end)
