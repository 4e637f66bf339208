-- optim.lswolfe(opfunc, x, t, d, f, g, gtd [, options]) searches from x along d for a step that meets
-- the strong Wolfe conditions (Nocedal and Wright, Numerical Optimization, algorithms 3.5 and 3.6).
--
-- t is the first step to try; f, g and gtd are the value, the gradient and g:dot(d) at x. Returns the
-- new value and gradient, x moved in place, the step, and the number of evaluations.
--
-- options: sufficient decrease c1 (1e-4), curvature c2 (0.9), tolX (1e-9), maxIter (20), verbose.
require('optim.polyinterp')
local Line = require('optim.line')

local function is_low(line, trial)
  return trial.value <= line:highest(trial)
end

local function is_flat(line, trial)
  return math.abs(trial.slope) <= line.steepest
end

-- The step that minimises the cubic through two trials, within optional bounds.
local function cubic_step(a, b, ...)
  return (optim.polyinterp({ { a.step, a.value, a.slope }, { b.step, b.value, b.slope } }, ...))
end

-- Lengthens the step until it is acceptable, or until two trials enclose one that is.
local function bracket(line, step, most_trials)
  local previous, trial = line.start, line:try(step)
  while line.trials < most_trials do
    local has_passed = line.trials > 2 and trial.value >= previous.value or not is_low(line, trial)
    if not has_passed and is_flat(line, trial) then
      return trial
    elseif has_passed or trial.slope >= 0 then
      return previous, trial
    end
    local shortest = trial.step + 0.01 * (trial.step - previous.step)
    previous, trial = trial, line:try(cubic_step(previous, trial, shortest, 10 * trial.step))
  end
  return line.start, trial
end

-- Interpolation may stall at one end of the bracket, so it may land near one only once in a row.
-- Returns the next step, and whether it is near an end.
local function inner_step(a, b, was_near_end)
  local step = cubic_step(a, b)
  local left, right = math.min(a.step, b.step), math.max(a.step, b.step)
  local margin, room = 0.1 * (right - left), math.min(right - step, step - left)
  if room < margin and (was_near_end or room <= 0) then
    return math.abs(step - right) < math.abs(step - left) and right - margin or left + margin, false
  end
  return step, room < margin
end

local function by_value(a, b)
  if b.value < a.value then
    return b, a
  end
  return a, b
end

local function zoom(line, most_trials, tolerance, low, high)
  local step, is_near_end
  while line.trials < most_trials do
    step, is_near_end = inner_step(low, high, is_near_end)
    local trial = line:try(step)
    if not is_low(line, trial) or trial.value >= low.value then
      low, high = by_value(low, trial)
    elseif is_flat(line, trial) then
      return trial
    else
      low, high = trial, trial.slope * (high.step - low.step) >= 0 and low or high
    end
    if math.abs((high.step - low.step) * trial.slope) < tolerance then
      break
    end
  end
  return low
end

function optim.lswolfe(opfunc, x, t, d, f, g, gtd, options)
  options = options or {}
  local origin, most_trials = x:clone(), (options.maxIter or 20) + 1
  local function probe(step)
    local value, gradient = opfunc(x:add(origin, step, d))
    return value, gradient:dot(d), gradient:clone()
  end
  local line = Line.new(probe, f, gtd, options.c1 or 1e-4, options.c2 or 0.9)
  line.start.gradient = g:clone()
  local best, other = bracket(line, t, most_trials)
  -- An opfunc that reuses its gradient tensor has overwritten g by now, and Torch7 interpolates with
  -- what it holds. That only moves the trials: the conditions on them use the true slope.
  line.start.slope = g:dot(d)
  best = other and zoom(line, most_trials, options.tolX or 1e-9, by_value(best, other)) or best
  if options.verbose and line.trials >= most_trials then
    print('<optim.lswolfe> ', 'reached max number of iterations')
  end
  return best.value, best.gradient, x:add(origin, best.step, d), best.step, line.trials
end
