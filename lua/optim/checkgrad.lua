-- optim.checkgrad(opfunc, x [, epsilon]) compares a gradient with central differences.
--
-- opfunc(x) returns the value and the gradient; epsilon defaults to 1e-7. Returns the relative
-- difference |g - e| / |g + e|, the gradient g, and its estimate e. x is left as it was.
local step = require('optim.step')

function optim.checkgrad(opfunc, x, epsilon)
  epsilon = epsilon or 1e-7
  local _, returned = step.evaluate('checkgrad', opfunc, x)
  local gradient, estimate = returned:clone(), x.new(x:size())
  local function probe(point, slopes)
    for i = 1, point:size(1) do
      if point:dim() > 1 then
        probe(point[i], slopes[i])
      else
        local centre = point[i]
        point[i] = centre + epsilon
        local above = opfunc(x)
        point[i] = centre - epsilon
        local below = opfunc(x)
        point[i], slopes[i] = centre, (above - below) / (2 * epsilon)
      end
    end
  end
  probe(x, estimate)
  return (gradient - estimate):norm() / (gradient + estimate):norm(),
    gradient,
    estimate:resizeAs(gradient)
end
