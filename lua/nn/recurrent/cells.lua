-- The cells of cuDNN's recurrent layers, by its name for their mode. A cell has:
--   gates     how many blocks of hiddenSize rows its matrices have
--   kept      name -> blocks per row, for what its forward step leaves for its backward step
--   forward   function(step, fromState, weights, state)
--   backward  function(step, grads), which fills step.gradFromInput, and step.gradFromState if the
--             cell has a `separateStateGradient`. It returns what reaches the earlier hidden state
--             other than through the matrix, if anything does.
-- `step` holds the rows of one time step, and `state` and `grads` those of the running sequences.
local cells = {}

local function summed(step, fromState, weights)
  local sum = step.fromInput:add(fromState)
  sum:add(weights.inputBias:view(1, -1):expandAs(sum))
  return sum:add(weights.stateBias:view(1, -1):expandAs(sum))
end

cells.CUDNN_RNN_RELU = {
  gates = 1,
  kept = {},
  forward = function(step, ...)
    step.after.THNN.Threshold_updateOutput(summed(step, ...), step.after, 0, 0, false)
  end,
  backward = function(step, grads)
    step.after.THNN.Threshold_updateGradInput(
      step.after,
      grads.hidden,
      step.gradFromInput,
      0,
      0,
      false
    )
  end,
}

cells.CUDNN_RNN_TANH = {
  gates = 1,
  kept = {},
  forward = function(step, ...)
    step.after.THNN.Tanh_updateOutput(summed(step, ...), step.after)
  end,
  backward = function(step, grads)
    step.after.THNN.Tanh_updateGradInput(step.after, grads.hidden, step.gradFromInput, step.after)
  end,
}

-- The gates are the input, forget, candidate and output gates. The kernel leaves them in fromInput.
cells.CUDNN_LSTM = {
  gates = 4,
  kept = { cellBefore = 1, cellAfter = 1 },
  forward = function(step, fromState, weights, state)
    step.after.THNN.LSTMFused_updateOutput(
      step.fromInput,
      fromState,
      weights.inputBias,
      weights.stateBias,
      step.cellBefore:copy(state.cell),
      step.after,
      step.cellAfter
    )
    state.cell:copy(step.cellAfter)
  end,
  backward = function(step, grads)
    step.after.THNN.LSTMFused_updateGradInput(
      step.fromInput,
      step.gradFromInput,
      step.cellBefore,
      step.cellAfter,
      grads.hidden,
      grads.cell,
      grads.spare
    )
    grads.cell:copy(grads.spare)
  end,
}

-- The gates are the reset, update and candidate gates. The first scales the state's share of the last.
cells.CUDNN_GRU = {
  gates = 3,
  kept = { gateValues = 5 },
  separateStateGradient = true,
  forward = function(step, fromState, weights)
    step.after.THNN.GRUFused_updateOutput(
      step.fromInput,
      fromState,
      weights.inputBias,
      weights.stateBias,
      step.before,
      step.after,
      step.gateValues
    )
  end,
  backward = function(step, grads)
    step.after.THNN.GRUFused_updateGradInput(
      step.gradFromInput,
      step.gradFromState,
      grads.hidden,
      grads.spare,
      step.gateValues
    )
    return grads.spare
  end,
}

return cells
