-- One layer's pass through time, in one direction. Sequences are packed: a matrix has the rows of
-- the first time step, then those of the second, and `counts` says how many each has. Longer
-- sequences come first, so those that are running are always the first rows of a state.
local next = require('luatorch.compat52.order').raw_next

local sweep = {}

-- Calls visit(rows of each matrix, rows of each state) for each time step.
local function each_step(counts, backwards, matrices, states, visit)
  local first = backwards and matrices.after:size(1) + 1 or 1
  local step, running, width = {}, {}, nil
  for i = 1, #counts do
    local count = counts[backwards and #counts + 1 - i or i]
    first = backwards and first - count or first
    for name, matrix in next, matrices do
      step[name] = matrix:narrow(1, first, count)
    end
    if count ~= width then
      for name, state in next, states do
        running[name], width = state:narrow(1, 1, count), count
      end
    end
    visit(step, running)
    first = backwards and first or first + count
  end
end

local function sized(work, name, like, columns)
  work[name] = (work[name] or like.new()):resize(like:size(1), columns)
  return work[name]
end

-- Returns the hidden states of all steps. `state` has the first `hidden` and `cell`, and gets the
-- last. `work` is a table that keeps what the other two functions need.
function sweep.forward(cell, weights, work, input, counts, reversed, state)
  local size, toGates = weights.state:size(2), weights.state:t()
  sized(work, 'fromInput', input, cell.gates * size):mm(input, weights.input:t())
  sized(work, 'before', input, size)
  sized(work, 'after', input, size)
  for name, blocks in next, cell.kept do
    sized(work, name, input, blocks * size)
  end
  work.gradFromInput, work.gradFromState = nil, nil
  state.fromState = input.new(counts[1], cell.gates * size)
  each_step(counts, reversed, work, state, function(step, running)
    running.fromState:mm(step.before:copy(running.hidden), toGates)
    cell.forward(step, running.fromState, weights, running)
    running.hidden:copy(step.after)
  end)
  return work.after
end

-- Returns the gradient of the gates' sums from the input. `grads` has those of the last `hidden` and
-- `cell`, and gets those of the first.
function sweep.backward(cell, weights, work, gradOutput, counts, reversed, grads)
  local matrices = { gradOutput = gradOutput }
  sized(work, 'gradFromInput', gradOutput, weights.state:size(1))
  if cell.separateStateGradient then
    sized(work, 'gradFromState', gradOutput, weights.state:size(1))
  end
  for name, matrix in next, work do
    matrices[name] = matrix
  end
  grads.spare = gradOutput.new(grads.hidden:size())
  each_step(counts, not reversed, matrices, grads, function(step, running)
    running.hidden:add(step.gradOutput)
    local direct = cell.backward(step, running)
    running.hidden:mm(step.gradFromState or step.gradFromInput, weights.state)
    if direct then
      running.hidden:add(direct)
    end
  end)
  return work.gradFromInput
end

function sweep.accumulate(gradients, work, input, scale)
  local ofInput, ofState = work.gradFromInput, work.gradFromState or work.gradFromInput
  gradients.input:addmm(scale, ofInput:t(), input)
  gradients.state:addmm(scale, ofState:t(), work.before)
  gradients.inputBias:add(scale, ofInput:sum(1))
  gradients.stateBias:add(scale, ofState:sum(1))
end

return sweep
