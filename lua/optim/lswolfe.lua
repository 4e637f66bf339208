-- optim.lswolfe(opfunc, x, t, d, f, g, gtd [, options]) searches from x along d for a step that meets
-- the strong Wolfe conditions (Nocedal and Wright, Numerical Optimization, algorithms 3.5 and 3.6).
--
-- t is the first step to try; f, g and gtd are the value, the gradient and g:dot(d) at x. Returns the
-- new value and gradient, x moved in place, the step, and the number of evaluations.
--
-- options: sufficient decrease c1 (1e-4), curvature c2 (0.9), tolX (1e-9), maxIter (20), verbose.
require('optim.polyinterp')

-- A trial is {step, value, slope}, as polyinterp takes it, with its gradient.
local STEP, VALUE, SLOPE = 1, 2, 3

local function decreases_enough(search, trial)
  return trial[VALUE] <= search.start[VALUE] + search.c1 * trial[STEP] * search.slope
end

local function is_flat(search, trial)
  return math.abs(trial[SLOPE]) <= -search.c2 * search.slope
end

-- Lengthens the step until it is acceptable, or until two trials enclose one that is.
local function bracket(search, step)
  local previous, trial = search.start, search.try(step)
  while search.iterations < search.limit do
    local has_risen = search.iterations > 1 and trial[VALUE] >= previous[VALUE]
    if has_risen or not decreases_enough(search, trial) then
      return previous, trial
    elseif is_flat(search, trial) then
      return trial
    elseif trial[SLOPE] >= 0 then
      return previous, trial
    end
    local shortest = trial[STEP] + 0.01 * (trial[STEP] - previous[STEP])
    step = optim.polyinterp({ previous, trial }, shortest, 10 * trial[STEP])
    previous, trial = trial, search.try(step)
    search.iterations = search.iterations + 1
  end
  return search.start, trial
end

-- Interpolation may stall at one end of the bracket, so it may land near one only once in a row.
local function next_step(search, a, b)
  local step = optim.polyinterp({ a, b })
  local near, far = math.min(a[STEP], b[STEP]), math.max(a[STEP], b[STEP])
  local margin, was_near_end = 0.1 * (far - near), search.is_near_end
  search.is_near_end = math.min(far - step, step - near) < margin
  if search.is_near_end and (was_near_end or step >= far or step <= near) then
    search.is_near_end = false
    return math.abs(step - far) < math.abs(step - near) and far - margin or near + margin
  end
  return step
end

local function by_value(a, b)
  if b[VALUE] < a[VALUE] then
    return b, a
  end
  return a, b
end

local function zoom(search, low, high)
  while search.iterations < search.limit do
    local trial = search.try(next_step(search, low, high))
    search.iterations = search.iterations + 1
    if not decreases_enough(search, trial) or trial[VALUE] >= low[VALUE] then
      low, high = by_value(low, trial)
    elseif is_flat(search, trial) then
      return trial
    else
      low, high = trial, trial[SLOPE] * (high[STEP] - low[STEP]) >= 0 and low or high
    end
    if math.abs((high[STEP] - low[STEP]) * trial[SLOPE]) < search.tolerance then
      break
    end
  end
  return low
end

function optim.lswolfe(opfunc, x, t, d, f, g, gtd, options)
  options = options or {}
  local origin, evaluations = x:clone(), 0
  local search = {
    c1 = options.c1 or 1e-4,
    c2 = options.c2 or 0.9,
    tolerance = options.tolX or 1e-9,
    limit = options.maxIter or 20,
    iterations = 0,
    slope = gtd,
    start = { 0, f, gtd, gradient = g:clone() },
  }
  function search.try(step)
    local value, gradient = opfunc(x:add(origin, step, d))
    evaluations = evaluations + 1
    return { step, value, gradient:dot(d), gradient = gradient:clone() }
  end
  local best, other = bracket(search, t)
  -- An opfunc that reuses its gradient tensor has overwritten g by now, and Torch7 interpolates with
  -- what it holds. That only moves the trials: the conditions on them use the true slope.
  search.start[SLOPE] = g:dot(d)
  best = other and zoom(search, by_value(best, other)) or best
  if options.verbose and search.iterations >= search.limit then
    print('<optim.lswolfe> ', 'reached max number of iterations')
  end
  return best[VALUE], best.gradient, x:add(origin, best[STEP], d), best[STEP], evaluations
end
