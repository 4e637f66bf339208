require('nn')
local check = require('check')

nn.hessian.enable()

check.test('curvature flows back through a network', function()
  torch.manualSeed(1)
  local net = nn.Sequential():add(nn.Reshape(4)):add(nn.Linear(4, 3)):add(nn.Tanh())
  net:add(nn.Square()):add(nn.Linear(3, 2))
  net:initDiagHessianParameters()
  local _, _, curvatures = net:getParameters()
  local x, target, criterion = check.sample(1, 5, 2, 2), check.sample(2, 5, 2), nn.MSECriterion()
  net:backward(x, criterion:backward(net:forward(x), target))
  curvatures:zero()
  local curvature = criterion:updateDiagHessianInput(net.output, target)
  check.recorded(net:updateDiagHessianInput(x, curvature))
  net:accDiagHessianParameters(x, curvature)
  check.recorded(curvatures)
end)

for constructor, sizes in pairs({
  ['Linear(3, 2)'] = { 3 },
  ['SpatialConvolution(2, 2, 2, 2)'] = { 2, 3, 3 },
  ['SpatialConvolutionLocal(2, 2, 3, 3, 2, 2)'] = { 2, 3, 3 },
  ['SpatialConvolutionMap(nn.tables.full(2, 2), 2, 2)'] = { 2, 3, 3 },
  ['SpatialFullConvolution(2, 2, 2, 2)'] = { 2, 3, 3 },
  ['SpatialFullConvolutionMap(nn.tables.full(2, 2), 2, 2)'] = { 2, 3, 3 },
}) do
  check.own(constructor .. ' has squared derivatives', function()
    for _, part in ipairs({ 'Input', 'Weight', 'Bias' }) do
      local layer, input = loadstring('return nn.' .. constructor)(), torch.Tensor(unpack(sizes))
      check.close(nn.Jacobian['testDiagHessian' .. part](layer, input), 0)
    end
  end)
end

check.test('a layer without a rule says so', function()
  local layer = nn.Abs()
  check.fails('nn.Abs:updateDiagHessianInput() is undefined', layer.updateDiagHessianInput, layer)
end)
