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
local Line = require('optim.line')
local step = require('optim.step')

local DEFAULTS = { rho = 0.01, sig = 0.5, int = 0.1, ext = 3, maxIter = 20, ratio = 100 }

-- The search keeps its newest trial, `now`, and the last one that fell short, which lies `gap` from
-- it. Once a trial has gone too far, `wall` is its step. Moves are measured from the newest trial, and
-- the order of their arithmetic decides the last bits of every later iterate.

local function finite(number)
  return number - number == 0 and number
end

-- Two expressions for the move to the minimum of the cubic through both trials: one is accurate
-- between them, and the other beyond.
local function cubic_moves(now, short, gap)
  local a = 6 * (now.value - short.value) / gap + 3 * (now.slope + short.slope)
  local b = 3 * (short.value - now.value) - gap * (short.slope + 2 * now.slope)
  local root = math.sqrt(b * b - a * now.slope * gap * gap)
  return (root - b) / a, -now.slope * gap * gap / (b + root)
end

local function parabolic_move(now, short, gap)
  return gap - 0.5 * short.slope * gap * gap / (short.slope * gap + now.value - short.value)
end

local function interpolate(options, has_risen, now, short, gap)
  local move = finite(((has_risen and parabolic_move or cubic_moves)(now, short, gap))) or gap / 2
  return math.max(math.min(move, options.int * gap), (1 - options.int) * gap)
end

local function extrapolate(options, wall, now, short, gap)
  local move, least = finite(select(2, cubic_moves(now, short, gap))), -gap * options.int
  if not move or move < 0 or move + now.step > (wall or now.step * options.ext) then
    return wall and (wall - now.step) / 2 or now.step * (options.ext - 1)
  end
  return move < least and least
    or wall and math.max(move, (wall - now.step) * (1 - options.int))
    or move
end

-- The first trial that meets the conditions, or nil if there is none in `budget` further trials.
local function search(line, options, first_step, budget)
  local now, short, gap, wall = line:try(first_step, first_step), line.start, -first_step, nil
  for left = budget, -math.huge, -1 do
    local move
    if now.value > line:highest(now) or now.slope > line.steepest then
      move = left > 0 and interpolate(options, now.value > line.start.value, now, short, gap)
      wall, gap = now.step, move and gap - move
    elseif now.slope > -line.steepest then
      return now
    else
      -- As in Torch7, a budget with a fraction is never exactly spent. The second test bounds that.
      move = left ~= 0 and left >= -100 and extrapolate(options, wall, now, short, gap)
      short, gap = now, move and -move
    end
    if not move then
      return
    end
    now = line:try(now.step + move, move)
  end
end

local function downhill(direction, gradient)
  return -direction:mul(gradient, -1):dot(direction)
end

-- Turns `direction` for the gradient `new`, which replaces `old`, and returns the slope along it.
local function turn(direction, old, new)
  direction:mul((new:dot(new) - old:dot(new)) / old:dot(old)):add(-1, new)
  local slope = old:copy(new):dot(direction)
  return slope > 0 and downhill(direction, old) or slope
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
  local gradient, newest = step.buffer(state, 'df1', x), step.buffer(state, 'df2', x)
  local function probe(_, move)
    local value, returned = opfunc(x:add(move, direction))
    return value, newest:copy(returned):dot(direction)
  end

  local value, first_gradient = step.evaluate('cg', opfunc, x)
  local slope = downhill(direction, gradient:copy(first_gradient))
  local values, evaluations, first_step = { value }, 1, 1 / (1 - slope)
  while evaluations < math.abs(most_evaluations) do
    origin:copy(x)
    local line = Line.new(probe, values[#values], slope, options.rho, options.sig)
    local budget = math.min(options.maxIter, most_evaluations - evaluations - 1)
    local found = search(line, options, first_step, budget)
    evaluations = evaluations + line.trials
    if not found then
      return x:copy(origin), values, evaluations
    end
    values[#values + 1], slope = found.value, turn(direction, gradient, newest)
    first_step = found.step * math.min(options.ratio, line.slope / (slope - 2 ^ -1022))
  end
  return x, values, evaluations
end
