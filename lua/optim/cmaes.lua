-- optim.cmaes(opfunc, x [, config [, state]]) minimises by the covariance matrix adaptation evolution
-- strategy (Hansen, The CMA Evolution Strategy: A Tutorial).
--
-- opfunc(x) returns the value. Returns the best point found; a list of the value at x, the best of each
-- generation and the best of all; and the number of evaluations.
--
-- state, or else config: the first step size sigma (0.5), maxEval (1000 * n^2), ftarget,
-- popsize (4 + 3 * log(n)), and verb_disp (100), the generations between reports, or 0 for none.

-- The strategy's constants, for n dimensions and a population of `size`.
local function constants(n, size)
  local weights = torch.range(torch.DoubleTensor(), 1, math.floor(size / 2)):log():neg()
  weights:add(math.log(size / 2 + 0.5)):div(weights:sum())
  local mass = 1 / weights:dot(weights)
  local rank_one, step_rate = 2 / ((n + 1.3) ^ 2 + mass), (mass + 2) / (n + mass + 5)
  return {
    n = n,
    size = size,
    weights = weights,
    mass = mass,
    path_rate = (4 + mass / n) / (n + 4 + 2 * mass / n),
    step_rate = step_rate,
    rank_one = rank_one,
    rank_many = math.min(1 - rank_one, 2 * (mass - 2 + 1 / mass) / ((n + 2) ^ 2 + mass)),
    damping = 2 * mass / size + 0.3 + step_rate,
  }
end

local function new_search(x, options)
  local n = x:nElement()
  local search = constants(n, options.popsize or 4 + math.floor(3 * math.log(n)))
  search.mean, search.sigma = torch.DoubleTensor(n):copy(x), options.sigma or 0.5
  search.covariance = torch.eye(torch.DoubleTensor(), n)
  search.path, search.step_path = torch.DoubleTensor(n):zero(), torch.DoubleTensor(n):zero()
  search.evaluations, search.decomposed_at = 0, -math.huge
  return search
end

-- The decomposition costs n^3, so it is renewed only as fast as the covariance can change.
local function renew_axes(search)
  local interval = search.size / (search.rank_one + search.rank_many) / search.n / 10
  if search.evaluations - search.decomposed_at > interval then
    search.scales, search.axes = torch.symeig(search.covariance, 'V')
    search.scales:sqrt()
    search.decomposed_at = search.evaluations
  end
end

-- The next generation, best first.
local function sample(search, opfunc, x)
  renew_axes(search)
  local generation = {}
  for i = 1, search.size do
    local draw = torch.DoubleTensor(search.n):normal():cmul(search.scales)
    generation[i] = { offset = torch.mv(search.axes, draw) }
  end
  for _, member in ipairs(generation) do
    member.point = x.new(x:size()):copy(torch.add(search.mean, search.sigma, member.offset))
    member.value = opfunc(member.point)
    member.value = member.value == member.value and member.value or math.huge
  end
  table.sort(generation, function(a, b)
    return a.value < b.value
  end)
  search.evaluations = search.evaluations + search.size
  return generation
end

local function accumulate(path, rate, mass, move)
  return path:mul(1 - rate):add(math.sqrt(rate * (2 - rate) * mass), move)
end

local function adapt(search, generation)
  local n, move = search.n, torch.DoubleTensor(search.n):zero()
  for i = 1, search.weights:size(1) do
    move:add(search.weights[i], generation[i].offset)
  end
  search.mean:add(search.sigma, move)

  local whitened = torch.mv(search.axes, torch.mv(search.axes:t(), move):cdiv(search.scales))
  accumulate(search.step_path, search.step_rate, search.mass, whitened)
  local stretch = search.step_path:dot(search.step_path) / n
  local settled = 1 - (1 - search.step_rate) ^ (2 * search.evaluations / search.size)
  -- While the step size is catching up, the path stands still, and the covariance decays less.
  local is_steady = stretch / settled < 2 + 4 / (n + 1)
  accumulate(search.path, search.path_rate, is_steady and search.mass or 0, move)
  local spared = is_steady and 0 or search.path_rate * (2 - search.path_rate)

  search.covariance:mul(1 - search.rank_one * (1 - spared) - search.rank_many)
  search.covariance:addr(search.rank_one, search.path, search.path)
  for i = 1, search.weights:size(1) do
    local offset = generation[i].offset
    search.covariance:addr(search.rank_many * search.weights[i], offset, offset)
  end
  local growth = search.step_rate / search.damping * (stretch - 1) / 2
  search.sigma = search.sigma * math.exp(math.min(0.6, growth))
end

-- The name and the value of a limit that has been reached, or nil.
local function limit_reached(search, generation, options)
  local most_evaluations = options.maxEval or 1000 * search.n ^ 2
  if search.evaluations >= most_evaluations then
    return 'evals', most_evaluations
  elseif options.ftarget and generation[1].value <= options.ftarget then
    return 'ftarget', options.ftarget
  elseif search.scales:max() > 1e7 * search.scales:min() then
    return 'condition', 1e7
  elseif generation[#generation].value - generation[1].value < 1e-12 then
    return 'tolfun', 1e-12
  elseif search.sigma * search.scales:max() < 1e-11 then
    return 'tolx', 1e-11
  end
end

local function report_progress(search, iteration, value)
  if iteration == 1 then
    print('evals:\t ax-ratio max(std)   f-value')
  end
  local ratio = search.scales:max() / search.scales:min()
  local spread = search.sigma * math.sqrt(search.covariance:diag():max())
  print(('%d:  %6.1f %8.1e %s'):format(search.evaluations, ratio, spread, value))
end

function optim.cmaes(opfunc, x, config, state)
  local options = state or config or {}
  if (options.popsize or 2) < 2 then
    error('optim.cmaes: popsize must be at least 2, got ' .. options.popsize, 2)
  end
  local search, period = new_search(x, options), options.verb_disp or 100
  local values, iteration, best = { (opfunc(x)) }, 0, nil
  local limit, bound
  repeat
    iteration = iteration + 1
    local generation = sample(search, opfunc, x)
    local winner = generation[1]
    adapt(search, generation)
    winner.iteration, values[iteration + 1] = iteration, winner.value
    best = best and best.value <= winner.value and best or winner
    if period > 0 and (iteration <= 2 or iteration % period == 0) then
      report_progress(search, iteration, winner.value)
    end
    limit, bound = limit_reached(search, generation, options)
  until limit
  if period > 0 then
    print('termination by', limit, '=', bound)
    print('best f-value =', best.value)
    print('solution = ')
    print(best.point)
    print('best found at iteration: ', best.iteration, ' , total iterations: ', iteration)
  end
  values[#values + 1] = best.value
  return best.point, values, search.evaluations
end
