-- optim.cg(opfunc, x [, config [, state]]) minimises by Polak and Ribiere's conjugate gradients, with
-- the line search of Carl Rasmussen's `minimize`.
--
-- opfunc(x) returns the value and the gradient. Returns x, changed in place, the value after each
-- successful line search, and the number of evaluations.
--
-- config: maxIter (20), the evaluations of one line search; maxEval (1.25 * maxIter); the Wolfe
-- constants rho (0.01) and sig (0.5); int (0.1), how near to a bracket's end a trial may come;
-- ext (3), the most that a step may be multiplied by; ratio (100), the same between line searches.
-- state (by default, config) holds work space only.
local step = require('optim.step')

local DEFAULTS = { rho = 0.01, sig = 0.5, int = 0.1, ext = 3, maxIter = 20, ratio = 100 }

local function is_finite(number)
  return number - number == 0
end

-- The cubic through the current trial and the one `offset` from it, as the two terms of its slope.
local function cubic(now, other, offset)
  local a = 6 * (now.value - other.value) / offset + 3 * (now.slope + other.slope)
  local b = 3 * (other.value - now.value) - offset * (other.slope + 2 * now.slope)
  return a, b, math.sqrt(b * b - a * now.slope * offset * offset)
end

-- How far to move back from a trial that went too far.
local function retreat(options, start, now, other, offset)
  local move
  if now.value > start.value then
    move = offset
      - 0.5 * other.slope * offset * offset / (other.slope * offset + now.value - other.value)
  else
    local a, b, root = cubic(now, other, offset)
    move = (root - b) / a
  end
  move = is_finite(move) and move or offset / 2
  return math.max(math.min(move, options.int * offset), (1 - options.int) * offset)
end

-- How far to move on from a trial that fell short. `limit` is a step known to be too long, or nil.
local function advance(options, now, other, offset, limit)
  local _, b, root = cubic(now, other, offset)
  local move = -now.slope * offset * offset / (b + root)
  if not is_finite(move) or move < 0 or move + now.step > (limit or now.step * options.ext) then
    return limit and (limit - now.step) / 2 or now.step * (options.ext - 1)
  elseif move < -offset * options.int then
    return -offset * options.int
  end
  return limit and math.max(move, (limit - now.step) * (1 - options.int)) or move
end

-- `try(trial, move)` gives the next trial. Returns the last one, and whether it is acceptable.
local function line_search(options, try, start, first_step, budget)
  local now, other, offset, limit = try(start, first_step), start, -first_step, nil
  local function overshoots()
    return now.value > start.value + now.step * options.rho * start.slope
      or now.slope > -options.sig * start.slope
  end
  while true do
    while overshoots() and budget > 0 do
      local move = retreat(options, start, now, other, offset)
      limit, offset, budget = now.step, offset - move, budget - 1
      now = try(now, move)
    end
    if overshoots() or now.slope > options.sig * start.slope then
      return now, not overshoots()
    -- As in Torch7, a budget with a fraction is never exactly spent; the second test bounds that case.
    elseif budget == 0 or budget < -100 then
      return now, false
    end
    local move = advance(options, now, other, offset, limit)
    other, offset, budget = now, -move, budget - 1
    now = try(now, move)
  end
end

function optim.cg(opfunc, x, config, state)
  config = config or {}
  state = state or config
  local options = {}
  for name, default in pairs(DEFAULTS) do
    options[name] = config[name] or default
  end
  local most_evaluations = config.maxEval or 1.25 * options.maxIter
  local origin, direction = step.buffer(state, 'x0', x), step.buffer(state, 's', x)
  local gradient, trial_gradient = step.buffer(state, 'df1', x), step.buffer(state, 'df2', x)

  local value, first_gradient = step.evaluate('cg', opfunc, x)
  local values, evaluations = { value }, 1
  local function try(from, move)
    local trial_value, returned = opfunc(x:add(move, direction))
    evaluations = evaluations + 1
    local slope = trial_gradient:copy(returned):dot(direction)
    return { step = from.step + move, value = trial_value, slope = slope }
  end
  local function steepest()
    return -direction:mul(gradient, -1):dot(direction)
  end

  gradient:copy(first_gradient)
  local slope = steepest()
  local first_step = 1 / (1 - slope)
  while evaluations < math.abs(most_evaluations) do
    origin:copy(x)
    local budget = math.min(options.maxIter, most_evaluations - evaluations - 1)
    local start = { step = 0, value = value, slope = slope }
    local last, found = line_search(options, try, start, first_step, budget)
    if not found then
      x:copy(origin)
      break
    end
    value = last.value
    values[#values + 1] = value
    local excess = trial_gradient:dot(trial_gradient) - gradient:dot(trial_gradient)
    direction:mul(excess / gradient:dot(gradient)):add(-1, trial_gradient)
    slope = gradient:copy(trial_gradient):dot(direction)
    slope = slope > 0 and steepest() or slope
    first_step = last.step * math.min(options.ratio, start.slope / (slope - 2 ^ -1022))
  end
  return x, values, evaluations
end
