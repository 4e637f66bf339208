-- THNN's fused recurrent cells, against the same cells built from layers. Torch7 has them on GPUs only.
require('nngraph')
local check = require('check')

local function gates(sums, count, width)
  local parts = {}
  for i = 1, count do
    parts[i] = nn.Narrow(2, (i - 1) * width + 1, width)(sums)
  end
  return unpack(parts)
end

local function times(a, b)
  return nn.CMulTable()({ a, b })
end

local function plus(a, b)
  return nn.CAddTable()({ a, b })
end

local function lstm(width)
  local x, h, c = nn.Identity()(), nn.Identity()(), nn.Identity()()
  local admit, keep, candidate, emit = gates(plus(x, h), 4, width)
  local cell = plus(times(nn.Sigmoid()(keep), c), times(nn.Sigmoid()(admit), nn.Tanh()(candidate)))
  return nn.gModule({ x, h, c }, { times(nn.Sigmoid()(emit), nn.Tanh()(cell)), cell })
end

local function gru(width)
  local x, h, old = nn.Identity()(), nn.Identity()(), nn.Identity()()
  local xr, xz, xn = gates(x, 3, width)
  local hr, hz, hn = gates(h, 3, width)
  local new = nn.Tanh()(plus(xn, times(nn.Sigmoid()(plus(xr, hr)), hn)))
  local change = times(nn.Sigmoid()(plus(xz, hz)), nn.CSubTable()({ old, new }))
  return nn.gModule({ x, h, old }, { plus(new, change) })
end

local function biased(x, bias)
  return bias and x + bias:view(1, -1):expandAs(x) or x:clone()
end

for _, case in ipairs({
  { type = 'torch.DoubleTensor', rows = 3, width = 5, biases = true, tolerance = 1e-12 },
  { type = 'torch.FloatTensor', rows = 70, width = 83, biases = true, tolerance = 1e-5 },
  { type = 'torch.FloatTensor', rows = 4, width = 32, strided = true, tolerance = 1e-5 },
}) do
  local rows, width, seed = case.rows, case.width, 0
  local function sample(parts, height)
    seed = seed + 1
    local values = check.sample(seed, height or rows, parts * width):type(case.type)
    return case.strided and values:t():clone():t() or values
  end
  local function bias(parts)
    return case.biases and sample(parts, 1) or nil
  end
  local name = ('%d x %d %s'):format(rows, width, case.type)

  check.own('LSTMFused on ' .. name, function()
    local x, h, c, b1, b2, dy, dc =
      sample(4), sample(4), sample(1), bias(4), bias(4), sample(1), sample(1)
    local cell, input = lstm(width):type(case.type), { biased(x, b1), biased(h, b2), c }
    local y, new, dx, old = sample(1), x.new(), x.new(), sample(1)
    x.THNN.LSTMFused_updateOutput(x, h, b1, b2, c, y, new)
    check.close({ y, new }, cell:forward(input), case.tolerance)
    x.THNN.LSTMFused_updateGradInput(x, dx, c, new, dy, dc, old)
    check.close({ dx, dx, old }, cell:backward(input, { dy, dc }), case.tolerance)
  end)

  check.own('GRUFused on ' .. name, function()
    local x, h, state, b1, b2, dy = sample(3), sample(3), sample(1), bias(3), bias(3), sample(1)
    local cell, input = gru(width):type(case.type), { biased(x, b1), biased(h, b2), state }
    local y, storage, dx, dh, old = x.new(), x.new(), sample(3), x.new(), x.new()
    x.THNN.GRUFused_updateOutput(x, h, b1, b2, state, y, storage)
    check.close(y, cell:forward(input), case.tolerance)
    check.equal(storage:narrow(2, 3 * width + 1, width), state)
    x.THNN.GRUFused_updateGradInput(dx, dh, dy, old, storage)
    check.close({ dx, dh, old }, cell:backward(input, dy), case.tolerance)
  end)
end

check.own('a fused cell names the operand that does not fit', function()
  local THNN, state, four = torch.Tensor().THNN, torch.ones(2, 3), torch.ones(2, 12)
  local a, b = torch.Tensor(), torch.Tensor()
  check.fails(
    'hidden should have 4',
    THNN.LSTMFused_updateOutput,
    four,
    state,
    nil,
    nil,
    state,
    a,
    b
  )
  check.fails('a bias of 12', THNN.LSTMFused_updateOutput, four, four, state, nil, state, a, b)
  check.fails('input should have 3', THNN.GRUFused_updateOutput, four, four, nil, nil, state, a, b)
end)
