-- optim.lbfgs(opfunc, x [, config [, state]]) minimises by limited-memory BFGS.
--
-- opfunc(x) returns the value and the gradient. Returns x, changed in place, the values met on the
-- way, and the number of evaluations.
--
-- config: maxIter (20), maxEval (1.25 * maxIter), tolFun (1e-5), tolX (1e-9), the history length
-- nCorrection (100), learningRate (1), lineSearch (such as optim.lswolfe; without it, steps have a
-- fixed size), lineSearchOptions, verbose.
-- state (by default, config): the totals nIter and funcEval; the direction d and step t; f_old and
-- g_old; the history of steps old_dirs and gradient changes old_stps; the Hessian's scale Hdiag.
local step = require('optim.step')

-- Adds the last step to the history if it shows positive curvature. Buffers are made as the history
-- grows, and reused once it is full.
local function remember(state, gradient, capacity)
  local move = step.buffer(state.spare, 'move', gradient):mul(state.d, state.t)
  local change = step.buffer(state.spare, 'change', gradient):add(gradient, -1, state.g_old)
  local curvature = change:dot(move)
  if curvature > 1e-10 then
    local is_full = #state.old_dirs >= capacity
    state.spare.move = is_full and table.remove(state.old_dirs, 1) or nil
    state.spare.change = is_full and table.remove(state.old_stps, 1) or nil
    table.insert(state.old_dirs, move)
    table.insert(state.old_stps, change)
    state.Hdiag = curvature / change:dot(change)
  end
end

-- The two-loop recursion (Nocedal and Wright, Numerical Optimization, algorithm 7.4).
local function update_direction(state, gradient)
  local moves, changes, inverse_curvatures, weights = state.old_dirs, state.old_stps, {}, {}
  local direction = step.buffer(state, 'd', gradient):mul(gradient, -1)
  for i = #moves, 1, -1 do
    inverse_curvatures[i] = 1 / changes[i]:dot(moves[i])
    weights[i] = moves[i]:dot(direction) * inverse_curvatures[i]
    direction:add(-weights[i], changes[i])
  end
  direction:mul(state.Hdiag)
  for i = 1, #moves do
    direction:add(weights[i] - changes[i]:dot(direction) * inverse_curvatures[i], moves[i])
  end
end

local function reason_to_stop(limits, progress, state, value, gradient)
  if progress.iterations == limits.iterations then
    return 'reached max number of iterations'
  elseif progress.evaluations >= limits.evaluations then
    return 'max nb of function evals'
  elseif gradient:norm(1) <= limits.gradient then
    return 'optimality condition below tolFun'
  elseif state.d:norm(1) * math.abs(state.t) <= limits.change then
    return 'step size below tolX'
  elseif math.abs(value - state.f_old) < limits.change then
    return 'function value changing less than tolX'
  end
end

local function limits_of(config)
  local iterations = tonumber(config.maxIter) or 20
  return {
    iterations = iterations,
    evaluations = tonumber(config.maxEval) or 1.25 * iterations,
    gradient = config.tolFun or 1e-5,
    change = config.tolX or 1e-9,
  }
end

function optim.lbfgs(opfunc, x, config, state)
  config = config or {}
  state = state or config
  local limits, progress = limits_of(config), { iterations = 0, evaluations = 0 }
  local function say(message)
    if config.verbose then
      print('<optim.lbfgs> ', message)
    end
  end
  local function count(evaluations)
    progress.evaluations = progress.evaluations + evaluations
    state.funcEval = (state.funcEval or 0) + evaluations
  end

  local value, gradient = step.evaluate('lbfgs', opfunc, x)
  local values = { value }
  state.nIter = state.nIter or 0
  count(1)
  if gradient:norm(1) <= limits.gradient then
    say('optimality condition below tolFun')
    return x, values
  elseif not state.spare then
    say('creating recyclable direction/step/history buffers')
    state.spare = {}
  end

  while progress.iterations < limits.iterations do
    progress.iterations, state.nIter = progress.iterations + 1, state.nIter + 1
    if state.nIter == 1 then
      state.old_dirs, state.old_stps, state.Hdiag = {}, {}, 1
    else
      remember(state, gradient, config.nCorrection or 100)
    end
    update_direction(state, gradient)
    step.buffer(state, 'g_old', gradient):copy(gradient)
    state.f_old = value
    local slope = gradient:dot(state.d)
    if slope > -limits.change then
      state.t = state.t or 0
      break
    end

    state.t = (config.learningRate or 1)
      * (state.nIter == 1 and math.min(1, 1 / gradient:norm(1)) or 1)
    if type(config.lineSearch) == 'function' then
      local evaluations
      value, gradient, x, state.t, evaluations = config.lineSearch(
        opfunc,
        x,
        state.t,
        state.d,
        value,
        gradient,
        slope,
        config.lineSearchOptions
      )
      values[#values + 1] = value
      count(evaluations)
    else
      x:add(state.t, state.d)
      -- Nothing would use a value taken after the last step.
      if progress.iterations ~= limits.iterations then
        value, gradient = step.evaluate('lbfgs', opfunc, x)
        values[#values + 1] = value
        count(1)
      end
    end

    local reason = reason_to_stop(limits, progress, state, value, gradient)
    if reason then
      say(reason)
      break
    end
  end
  return x, values, progress.evaluations
end
