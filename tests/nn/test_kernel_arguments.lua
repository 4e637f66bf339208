-- What kernels refuse of those who call `input.THNN` themselves.
require('nn')
local check = require('check')

local THNN = torch.DoubleTensor().THNN

check.own('a result cannot be a tensor whose sizes the kernel relies on', function()
  local function refuses(layer, result, other, input)
    local gradOutput = layer:forward(input):clone()
    local before = layer[other]:clone()
    layer[result] = layer[other]
    local pass = result == 'output' and layer.updateOutput or layer.updateGradInput
    check.fails('need a tensor each', pass, layer, input, gradOutput)
    if other == 'weight' then
      check.equal(layer.weight, before)
    end
  end
  local rows, image = torch.ones(2, 4), torch.ones(2, 4, 4)
  for _, result in ipairs({ 'output', 'gradInput' }) do
    refuses(nn.Linear(4, 3), result, 'weight', rows)
    refuses(nn.SpatialConvolutionMap(nn.tables.full(2, 2), 2, 2), result, 'weight', image)
  end
  refuses(nn.Linear(4, 3), 'output', 'bias', rows)
  refuses(nn.BatchNormalization(4), 'output', 'save_mean', rows)
  local keys = torch.LongTensor({ 2, 1 })
  refuses(nn.IndexLinear(4, 3), 'output', 'weight', { { keys }, { torch.ones(2) } })
  check.fails('need a tensor each', torch.sort, keys, keys, keys:clone())
end)

check.own('a key and an offset whose sum overflows name no row', function()
  local keys, weight, bias = torch.LongTensor({ 2 ^ 62 }), torch.ones(4, 3), torch.ones(3)
  local update = THNN.IndexLinear_updateParameters
  check.fails(
    'key out of range',
    update,
    bias,
    bias,
    weight,
    bias,
    keys,
    nil,
    2 ^ 62 + 2 ^ 40,
    0,
    1
  )
end)

check.own('an impossible result is refused before its tables are filled', function()
  local planes = torch.ones(1, 1, 1):expand(1024, 64, 1)
  for _, layer in ipairs({
    nn.SpatialZeroPadding(1e9, 1e9, 0, 0),
    nn.SpatialUpSamplingBilinear({ oheight = 64, owidth = 2e9 }),
    nn.SpatialAdaptiveAveragePooling(2e9, 64),
  }) do
    check.fails('not enough memory: you tried', layer.forward, layer, planes)
  end
end)
