-- The objective along one direction, as the line searches see it. A trial is a table of a `step` from
-- the start, and the `value` and the `slope` there. The strong Wolfe conditions (Nocedal and Wright,
-- Numerical Optimization, chapter 3) are two bounds that the start sets for the other trials.
local Line = {}
Line.__index = Line

-- The field `steepest` bounds an acceptable trial's slope, either way.
-- probe(step, move) moves to `step`, which lies `move` past the last trial, and returns the value, the
-- slope and optionally the gradient. `decrease` and `curvature` are the conditions' two constants.
function Line.new(probe, value, slope, decrease, curvature)
  local start = { step = 0, value = value, slope = slope }
  return setmetatable({
    probe = probe,
    start = start,
    slope = slope,
    decrease = decrease,
    steepest = -curvature * slope,
    trials = 0,
  }, Line)
end

function Line:try(step, move)
  local value, slope, gradient = self.probe(step, move)
  self.trials = self.trials + 1
  return { step = step, value = value, slope = slope, gradient = gradient }
end

-- The highest value that counts as a sufficient decrease at this trial's step.
function Line:highest(trial)
  return self.start.value + trial.step * self.decrease * self.slope
end

return Line
