-- optim.FistaLS(f, g, pl, xinit [, params]) minimises f + g by proximal gradient steps with
-- backtracking (Beck and Teboulle, 2009).
--
-- f(x, 'dx') returns the smooth term and its gradient, and f(x) the term alone. g(x) is the other term.
-- pl(x, L) applies g's proximal map to x in place. As in Torch7, the search starts from zero: xinit
-- gives the shape, and receives the solution. Returns the solution, and for each iteration a table of
-- F (the total), Fply, Gply, L, Q and nline.
--
-- params: the inverse step L (0.1), which is updated; its factor Lstep (1.5); maxiter (50);
-- maxline (20); errthres (1e-4); doFistaUpdate (false: no momentum); verbose. It also keeps the work
-- space xkm, y and ply.
local step = require('optim.step')

-- Shortens the step from y until the quadratic model bounds f, and then stores the result in x.
local function backtrack(f, pl, x, y, params)
  local value, gradient = f(y, 'dx')
  local candidate, move = params.ply, y.new()
  local record = { nline = 0 }
  while true do
    pl(candidate:add(y, -1 / params.L, gradient), params.L)
    local reached = f(candidate)
    move:add(candidate, -1, y)
    local linear, quadratic = gradient:dot(move), params.L / 2 * move:dot(move)
    record.Q = value + linear + quadratic
    if params.verbose then
      local line = 'nline=%d L=%g fply=%g Q=%g fy=%g Q2=%g Q3=%g'
      print(line:format(record.nline, params.L, reached, record.Q, value, linear, quadratic))
    end
    record.nline = record.nline + 1
    if reached <= record.Q then
      x:copy(candidate)
      return record
    elseif record.nline > (params.maxline or 20) then
      return record
    end
    params.L = params.L * (params.Lstep or 1.5)
  end
end

function optim.FistaLS(f, g, pl, xinit, params)
  params = params or {}
  params.L = params.L or 0.1
  for _, name in ipairs({ 'xkm', 'y', 'ply' }) do
    step.buffer(params, name, xinit):resizeAs(xinit):zero()
  end
  local x, y, previous = xinit:zero(), params.y, params.xkm
  local history, momentum, last_total = {}, 1, math.huge
  for iteration = 1, params.maxiter or 50 do
    local record = backtrack(f, pl, x, y, params)
    y:copy(x)
    if params.doFistaUpdate then
      local next_momentum = (1 + math.sqrt(1 + 4 * momentum ^ 2)) / 2
      y:add((1 - momentum) / next_momentum, previous:add(-1, x))
      previous:copy(x)
      x:copy(y)
      momentum = next_momentum
    end
    record.Fply, record.Gply, record.L = f(y), g(y), params.L
    record.F, history[iteration] = record.Fply + record.Gply, record
    if params.verbose then
      print(('iter=%d eold=%g enew=%g'):format(iteration - 1, last_total, record.F))
      record.xk, record.y = x:clone(), y:clone()
    end
    if math.abs(record.F - last_total) <= (params.errthres or 1e-4) then
      break
    end
    last_total = record.F
  end
  return y, history
end
