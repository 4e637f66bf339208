require('nngraph')
local check = require('check')
local digest = require('digest')
local layers = require('layers')

local WIRING = { 'fg', 'bg', 'forwardnodes', 'backwardnodes', 'innode', 'outnode' }

local function lstm()
  local x, h, c = -nn.Identity(), -nn.Identity(), -nn.Identity()
  local gates = { x - nn.Linear(3, 8), h - nn.Linear(2, 8) } - nn.CAddTable()
  local i, f, o, g = (gates - nn.Reshape(4, 2) - nn.SplitTable(2)):split(4)
  local kept = nn.CMulTable()({ nn.Sigmoid()(f), c })
  local cell = nn.CAddTable()({ kept, nn.CMulTable()({ nn.Sigmoid()(i), nn.Tanh()(g) }) })
  return nn.gModule({ x, h, c }, { { o - nn.Sigmoid(), cell - nn.Tanh() } - nn.CMulTable(), cell })
end

-- Each node takes some earlier ones, and those that none takes are the outputs.
local function random_graph(seed)
  local draw, inputs = digest.stream(seed), { -nn.Identity(), -nn.Linear(2, 2) }
  local nodes, used, outputs = { unpack(inputs) }, {}, {}
  for _ = 1, 12 do
    local a, b = math.ceil(math.abs(draw()) * #nodes), math.ceil(math.abs(draw()) * #nodes)
    local node = a == b and nodes[a] or nn.CSubTable()({ nodes[a], nodes[b] })
    used[a], used[b], nodes[#nodes + 1] = true, true, nn.Linear(2, 2)(node)
  end
  for i, node in ipairs(nodes) do
    outputs[#outputs + 1] = not used[i] and node or nil
  end
  return nn.gModule(inputs, outputs)
end

local function standard(name, make, input)
  layers.check(make, input, { name = name, ignore = { 'modules', 'output', unpack(WIRING) } })
end

standard('an LSTM cell', lstm, { '5x3', '5x2', '5x2' })

for seed = 1, 4 do
  standard('random graph ' .. seed, function()
    return random_graph(seed)
  end, { '2', '2' })
end

standard('a graph in a graph, with nested tables', function()
  local x = -nn.Identity()
  local pair = nn.gModule({ x }, { x - nn.SelectTable(1), x - nn.CMulTable() })
  local y, z = -pair, -nn.Identity()
  local a, b = y:split(2)
  return nn.gModule({ y, z }, { nngraph.nest({ { a }, { b, (z:split(1)) } }) })
end, { { '2', '2' }, { '3' } })

check.test("the nodes have Torch7's order and fields", function()
  local net, rows = random_graph(1), {}
  for i, node in ipairs(net.forwardnodes) do
    local back = net.backwardnodes[i]
    rows[i] = { node.id, node.data.forwardNodeId, #node.children, #node.data.mapindex, back.id }
  end
  check.recorded(rows)
  net = lstm()
  local input = layers.input({ '5x3', '5x2', '5x2' })
  net:backward(input, net:forward(input))
  for i, node in ipairs(net.forwardnodes) do
    rows[i] = { #node.data.input, #node.data.gradOutput, node.data.selectindex or 0 }
  end
  check.recorded(rows)
end)

check.test('a criterion is a node', function()
  local x, target = -nn.Identity(), -nn.Identity()
  local net = nn.gModule({ x, target }, { nn.MSECriterion()({ x, target }) })
  local input = layers.input({ '3', '3' })
  check.recorded({ net:forward(input), net:backward(input, torch.Tensor({ 2 })) })
end)

check.own('a replaced module is used', function()
  local x = -nn.MulConstant(2)
  local net, one = nn.gModule({ x }, { x - nn.Identity() }), torch.ones(1)
  check.equal(net:forward(one), { 2 })
  net.forwardnodes[2].data.module = nn.MulConstant(3)
  check.equal(net:forward(one), { 3 })
  net:replace(function(module)
    return torch.type(module) == 'nn.Identity' and nn.MulConstant(5) or module
  end)
  check.equal({ net:forward(one), net:backward(one, one) }, { { 15 }, { 15 } })
end)

check.test('annotateNodes names nodes after variables', function()
  local first, second = -nn.Tanh(), nn.Tanh()():annotate({ name = 'given' })
  nngraph.annotateNodes()
  check.equal({ first.data.annotations.name, second.data.annotations.name }, { 'first', 'given' })
end)

check.own('accUpdateGradParameters takes a step', function()
  local fused, input = lstm(), layers.input({ '5x3', '5x2', '5x2' })
  local plain = fused:clone()
  fused:backwardUpdate(input, fused:forward(input), 0.5)
  plain:backward(input, plain:forward(input))
  plain:updateParameters(0.5)
  check.close(fused:parameters(), (plain:parameters()))
end)

check.own('a long chain needs no deep stack', function()
  local x = -nn.Identity()
  local y = x
  for _ = 1, 5000 do
    y = y - nn.Identity()
  end
  local net = nn.gModule({ x }, { y }):float():clone()
  check.equal({ net:forward(1), net:backward(1, 2), net.fg:hasCycle() }, { 1, 2, false })
end)

check.own('a graph that has run for long notices every change to its layers', function()
  local x, linear = -nn.Identity(), nn.Linear(3, 2)
  local net, input = nn.gModule({ x }, { nn.Tanh()(linear(x)) }), torch.randn(4, 3)
  linear.odd = { torch.Tensor(), torch.setmetatable({}, 'torch.FloatTensor'), linear, print }
  for pass = 1, 140 do
    if pass % 3 == 2 then
      net:clearState()
      linear.weight, linear.output = torch.randn(2, 3), torch.Tensor()
      collectgarbage()
    end
    local expected =
      torch.addmm(linear.bias:view(1, 2):expand(4, 2), input, linear.weight:t()):tanh()
    assert(net:forward(input):dist(expected) < 1e-12)
    local slopes = 1 - torch.pow(expected, 2)
    assert(net:backward(input, torch.ones(4, 2)):dist(slopes * linear.weight) < 1e-12)
  end
end)

check.own('a failure names the node and its line', function()
  local x = -nn.Identity()
  local net = nn.gModule({ x }, { nn.Linear(3, 2)(x):annotate({ name = 'decoder' }) })
  local message =
    check.fails('(decoder) of nn.gModule, declared at', net.forward, net, torch.ones(4))
  assert(message:find('test_gmodule.lua:%d+:\nnn.Linear%(3 %-> 2%) failed'), message)
  check.fails('forward must be called first', net.backward, net:clearState(), 1, 1)
  net = lstm()
  check.fails('Got 1 inputs instead of 3', net.forward, net, { torch.ones(1) })
end)

check.own('bad wiring is refused', function()
  local x, y = -nn.Identity(), -nn.Identity()
  check.fails('inputs[2] is nil', nn.CAddTable(), { x, nil, y })
  check.fails('specifically a nn.Tanh', nn.Abs(), nn.Tanh())
  check.fails('same input twice', nn.CAddTable(), { y, y })
  check.fails('is not one of the inputs', nn.gModule, { x }, { { x, -nn.Tanh() } - nn.CAddTable() })
  x = -nn.Identity()
  check.fails('1 of split(2) outputs', nn.gModule, { x }, { (x:split(2)) })
  x = -nn.Identity()
  nn.Abs()(x)
  check.fails('does not connect to gmodule output', nn.gModule, { x }, { x - nn.Tanh() })
end)
