-- optim.polyinterp(points [, low [, high]]) finds the minimum of the polynomial through some points.
--
-- Each row of `points` is {x, f(x), f'(x)}. The search runs from `low` to `high`, which default to the
-- smallest and largest x. Returns the position and, unless the two-point formula gave it, the value.

-- The minimiser of a cubic (Nocedal and Wright, Numerical Optimization, equation 3.59).
local function cubic_minimum(left, right)
  if right[1] < left[1] then
    left, right = right, left
  end
  local d1 = left[3] + right[3] - 3 * (left[2] - right[2]) / (left[1] - right[1])
  local d2 = math.sqrt(d1 ^ 2 - left[3] * right[3])
  local at = right[1] - (right[1] - left[1]) * (right[3] + d2 - d1) / (right[3] - left[3] + 2 * d2)
  return at == at and math.min(math.max(at, left[1]), right[1]) or (left[1] + right[1]) / 2
end

-- Hermite's polynomial, by divided differences: its coefficients from the constant upwards.
local function fit(points)
  local count, differences = 2 * #points, {}
  local function point(i)
    return points[math.ceil(i / 2)]
  end
  for i = 1, count do
    differences[i] = point(i)[2]
  end
  for order = 1, count - 1 do
    for i = count, order + 1, -1 do
      differences[i] = point(i) == point(i - order) and point(i)[3]
        or (differences[i] - differences[i - 1]) / (point(i)[1] - point(i - order)[1])
    end
  end
  local coefficients = {}
  for i = count, 1, -1 do
    table.insert(coefficients, 1, differences[i])
    for k = 1, #coefficients - 1 do
      coefficients[k] = coefficients[k] - point(i)[1] * coefficients[k + 1]
    end
  end
  return coefficients
end

local function evaluate(coefficients, x)
  local value = 0
  for k = #coefficients, 1, -1 do
    value = value * x + coefficients[k]
  end
  return value
end

local function bisect(coefficients, low, high)
  local starts_below = evaluate(coefficients, low) < 0
  local middle = (low + high) / 2
  while low < middle and middle < high do
    if (evaluate(coefficients, middle) < 0) == starts_below then
      low = middle
    else
      high = middle
    end
    middle = (low + high) / 2
  end
  return middle
end

-- The bounds and, in order between them, the places where the polynomial turns. Its slope is
-- monotonic between the slope's own turns, so each of those stretches holds at most one.
local function turning_points(coefficients, low, high)
  local slope, places = {}, { low }
  for k = 2, #coefficients do
    slope[k - 1] = (k - 1) * coefficients[k]
  end
  local stretches = #slope > 1 and turning_points(slope, low, high) or {}
  for i = 2, #stretches do
    if (evaluate(slope, stretches[i - 1]) < 0) ~= (evaluate(slope, stretches[i]) < 0) then
      places[#places + 1] = bisect(slope, stretches[i - 1], stretches[i])
    end
  end
  places[#places + 1] = high
  return places
end

function optim.polyinterp(points, low, high)
  points = torch.isTensor(points) and points:totable() or points
  if #points == 2 and not low and not high then
    return cubic_minimum(points[1], points[2])
  end
  local smallest, largest = math.huge, -math.huge
  for _, point in ipairs(points) do
    smallest, largest = math.min(smallest, point[1]), math.max(largest, point[1])
  end
  low, high = low or smallest, high or largest
  local coefficients, best, least = fit(points), (low + high) / 2, math.huge
  for _, x in ipairs(turning_points(coefficients, low, high)) do
    if evaluate(coefficients, x) < least then
      best, least = x, evaluate(coefficients, x)
    end
  end
  return best, least
end
