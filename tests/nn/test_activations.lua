require('nn')
local check = require('check')
local layers = require('layers')

local NAN, INFINITY = 0 / 0, math.huge

local function each(list, body)
  for item in list:gmatch('[^;%s][^;\n]*') do
    body('nn.' .. item)
  end
end

local function build(layer)
  return loadstring('return ' .. layer)()
end

local ELEMENTWISE = [[
  ReLU(); ReLU(true); Threshold(); Threshold(0.5, 0.1, true); Threshold(-0.2, 3); Tanh(); Sigmoid()
  Abs(); Square(); HardTanh(); HardTanh(-0.5, 2, true); Clamp(0, 1); ReLU6(); ReLU6(true); ELU()
  ELU(0.5, true); LeakyReLU(); LeakyReLU(0.2, true); LeakyReLU(-1, true); HardShrink()
  SoftShrink(0.3); SoftPlus(); SoftPlus(4); LogSigmoid(); SoftSign(); TanhShrink(); Exp(); Power(3)
  PReLU(); RReLU(); RReLU(0.1, 0.2, true)]]

each(ELEMENTWISE, function(layer)
  layers.check(layer, '3x13', { range = { -7, 7 } })
end)

each('Sqrt(); Sqrt(0.5); Log(); Power(-1.5)', function(layer)
  layers.check(layer, '3x13', { range = { 0.1, 4 } })
end)

each('SoftMax(); LogSoftMax(); SoftMin(); SpatialSoftMax(); SpatialLogSoftMax()', function(layer)
  for _, input in ipairs({ '1', '7', '3x35', '5x3x7', '2x3x1x19' }) do
    layers.check(layer, input, { range = { -5, 5 } })
  end
end)

layers.check('nn.RReLU()', '3x5', { evaluate = true })
layers.check('nn.GatedLinearUnit()', '3x38')
layers.check('nn.GatedLinearUnit(1)', '4x5')
for _, input in ipairs({ '11', '3x11', '2x11x3', '2x11x3x7' }) do
  layers.check('nn.PReLU(11)', input)
end

each(ELEMENTWISE .. '; Sqrt(); Log(); Power(0.5)', function(layer)
  check.test(layer .. ' at kinks and extremes', function()
    for _, class in ipairs({ 'torch.DoubleTensor', 'torch.FloatTensor' }) do
      torch.manualSeed(1)
      local module = build(layer):type(class)
      local input = torch.Tensor({ 0, 0.5, -0.5, 1, -1, 6, 80, -80, -1e-30 }):type(class)
      check.recorded({ module:forward(input), module:backward(input, input:clone():fill(2)) })
    end
  end)
end)

check.test('infinities and NaN', function()
  local list = 'ReLU(); ReLU(true); Tanh(); Sigmoid(); ELU(); LeakyReLU(); HardTanh(); SoftPlus()'
  each(list .. '; SoftShrink(); HardShrink(); PReLU(); Abs()', function(layer)
    check.recorded(build(layer):forward(torch.Tensor({ NAN, INFINITY, -INFINITY })))
  end)
  local scores = torch.Tensor({ { -INFINITY, 0, 1 }, { 1e4, -1e4, 1e4 }, { 0, NAN, 1 } })
  check.recorded({ nn.SoftMax():forward(scores), nn.LogSoftMax():forward(scores) })
end)

check.own('tiny results keep their relative accuracy', function()
  local tiny = math.exp(-40)
  check.close(nn.SoftPlus():forward(torch.Tensor({ -40 }))[1] / tiny, 1, 1e-14)
  check.close(nn.LogSigmoid():forward(torch.Tensor({ 40 }))[1] / tiny, -1, 1e-14)
end)

check.test('in place, results are the arguments', function()
  local module, input, gradient = nn.ReLU(true), torch.Tensor({ -1, 2 }), torch.Tensor({ 3, 4 })
  module:forward(input)
  module:backward(input, gradient)
  check.equal({ input, gradient }, { { 0, 2 }, { 0, 4 } })
  assert(module.output:isSetTo(input) and module.gradInput:isSetTo(gradient))
end)

check.own('in place, an expanded tensor is left alone', function()
  local module, input, one = nn.ReLU(true), torch.Tensor({ 2, -1, 3 }), torch.Tensor({ 1 })
  module:forward(input)
  check.equal(module:backward(input, one:expand(3)), { 1, 0, 1 })
  check.equal(nn.Threshold(2, -1, true):forward(one:expand(2)), { -1, -1 })
  check.equal(one, { 1 })
end)

check.own('softmax runs along any dimension, on threads and over long rows', function()
  local bind = require('luatorch.ffi.native').bind
  for _, sizes in ipairs({ { 3, 5, 2, 9, 4 }, { 2, 70001 }, { 301, 33, 17 } }) do
    local x = torch.DoubleTensor(torch.LongStorage(sizes)):uniform(-3, 3)
    local g = x:clone():uniform(-1, 1)
    for dim = 1, #sizes do
      local expected = torch.exp(x)
      expected:cdiv(expected:sum(dim):expandAs(x))
      local y, dx = torch.FloatTensor(), torch.DoubleTensor()
      bind('softmax')(y, x:float(), dim - 1)
      assert((y:double():cdiv(expected) - 1):abs():max() < 2e-6)
      bind('log_softmax')(y, x:float(), dim - 1)
      assert((y:double() - torch.log(expected)):abs():max() < 4e-6)
      bind('log_softmax_backward')(dx, g, torch.log(expected), dim - 1)
      assert(dx:dist(g - torch.cmul(expected, g:sum(dim):expandAs(g))) < 1e-10)
    end
  end
end)

check.own('bad arguments are named', function()
  local forward = nn.Module.forward
  check.fails('nn.Tanh expects a tensor as its input, got table', forward, nn.Tanh(), {})
  check.fails('got torch.ByteTensor', forward, nn.ReLU(), torch.ByteTensor(2))
  check.fails('given a FloatTensor', forward, nn.ReLU(), torch.FloatTensor(2))
  check.fails('4D tensor expected', forward, nn.SoftMax(), torch.zeros(1, 1, 1, 1, 2))
  check.fails('must be even', forward, nn.GatedLinearUnit(), torch.zeros(3))
  check.fails('Expected 2 but got 3', forward, nn.PReLU(2), torch.zeros(2, 3))
  check.fails('gradOutput is [4]', nn.Abs.backward, nn.Abs(), torch.zeros(3), torch.zeros(4))
  check.fails('in-place processing requires', nn.Threshold, 0, 1, true)
  check.fails('in-place flag must be boolean', nn.ReLU, 1)
  check.fails('max_value must be larger', nn.HardTanh, 1, 1)
end)

for _, input in ipairs({ '2x5', '3x2x5' }) do
  layers.check('nn.CReLU(2)', input, { skip = { 'strided' } }) -- which Torch7 refuses
end
