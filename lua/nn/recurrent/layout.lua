-- Where cuDNN keeps a recurrent layer's parameters in its one vector. A sweep is a layer in one
-- direction, the forward one first. The matrices of all sweeps come first, for the input and then
-- for the state; then their biases, in the same order.
local cells = require('nn.recurrent.cells')
local raise = require('luatorch.errors').raise

local layout = {}

function layout.cell(rnn)
  if rnn.inputMode ~= 'CUDNN_LINEAR_INPUT' then
    raise('%s: the inputMode %s is not supported', torch.type(rnn), tostring(rnn.inputMode))
  end
  return cells[rnn.mode] or raise('%s: there is no mode %s', torch.type(rnn), tostring(rnn.mode))
end

function layout.directions(rnn)
  return rnn.bidirectional == 'CUDNN_BIDIRECTIONAL' and 2 or 1
end

function layout.count(rnn)
  local directions, size = layout.directions(rnn), rnn.hiddenSize
  local inputs = rnn.inputSize + (rnn.numLayers - 1) * directions * size
  return directions * layout.cell(rnn).gates * size * (inputs + rnn.numLayers * (size + 2))
end

-- For each sweep, the views { input, state, inputBias, stateBias } of `vector`.
function layout.views(rnn, vector)
  if vector:nElement() ~= layout.count(rnn) then
    local message = '%s: its sizes and mode call for %d parameters, but it has %d; call reset()'
    raise(message, torch.type(rnn), layout.count(rnn), vector:nElement())
  end
  local directions, size = layout.directions(rnn), rnn.hiddenSize
  local rows, used, sweeps = layout.cell(rnn).gates * size, 0, {}
  local function take(count)
    used = used + count
    return vector:narrow(1, used - count + 1, count)
  end
  for i = 1, rnn.numLayers * directions do
    local columns = i <= directions and rnn.inputSize or directions * size
    sweeps[i] = { input = take(rows * columns):view(rows, columns) }
    sweeps[i].state = take(rows * size):view(rows, size)
  end
  for _, views in ipairs(sweeps) do
    views.inputBias, views.stateBias = take(rows), take(rows)
  end
  return sweeps
end

-- For each sweep, a vector for each gate of the view named `first`, and then of `second`.
function layout.by_gate(rnn, first, second)
  local gates, sweeps = layout.cell(rnn).gates, {}
  for i, views in ipairs(layout.views(rnn, rnn.weight)) do
    sweeps[i] = views[first]:view(-1):chunk(gates)
    for gate, part in ipairs(views[second]:view(-1):chunk(gates)) do
      sweeps[i][gates + gate] = part
    end
  end
  return sweeps
end

return layout
