local autograd = require('torch.autograd')
local check = require('check')
require('nn')

local Variable = autograd.Variable

local function leaf(values)
  return Variable(
    torch.isTensor(values) and values or torch.Tensor(values),
    { requires_grad = true }
  )
end

local function operands(wrap)
  return {
    x = wrap(check.sample(1, 3, 4)),
    y = wrap(check.sample(2, 3, 4)),
    p = wrap(check.sample(3, 3, 4):abs():add(0.5)),
    v = wrap(check.sample(4, 4)),
    flat = wrap(check.sample(5, 12)),
    batch = wrap(check.sample(6, 2, 3, 3)),
    index = torch.LongTensor({ 3, 1 }),
    places = torch.LongTensor({ { 2 }, { 4 }, { 1 } }),
    mask = check.sample(7, 3, 4):gt(0),
    torch = torch,
  }
end

-- Each gives the same for Variables as for tensors, and has the right gradient.
local EXPRESSIONS = [[
x + y; x - 2; 2 - x; -x; x * 3; x / 2; p % 0.3; x * v; x * y:t(); v * v; x + flat
x:clone():add(y); x:clone():add(2); x:clone():add(2, y); x:clone():add(y, 3, p); torch.add(x, 2, y)
x:clone():csub(y); x:clone():mul(2); x:clone():cmul(flat); torch.cdiv(x, p); torch.div(x, 4)
x:clone():addcmul(2, y, p); torch.addcdiv(x, y, p); torch.pow(p, 1.5); torch.pow(2, x); torch.cpow(p, x)
x:clone():exp(); torch.log(p); torch.tanh(x); torch.sigmoid(x); torch.abs(x); torch.neg(x); torch.cinv(p)
torch.round(x * 3); torch.cmax(x, y); torch.cmin(x, 0); torch.clamp(x, -0.3, 0.3); torch.lerp(x, y, 0.3)
torch.atan2(x, y); torch.fmod(x, 0.3); torch.cremainder(x, p); x:clone():fill(2); x:clone():zero()
x:sum(); x:sum(2); torch.mean(x, 1); x:prod(2); x:max(); x:max(2); torch.min(x, 1); x:var(); x:std(2, true)
x:norm(); x:norm(1, 2); x:dist(y); x:dot(y); x:cumsum(2); x:cumprod(); x:trace(); x:sort(2, true)
x:topk(2, 2, true, true); x:t(); x:transpose(1, 2):contiguous(); batch:permute(3, 1, 2); x:view(2, -1)
x:viewAs(flat); x:view(flat:size()); x:reshape(6, 2); x:narrow(2, 2, 2); x:select(2, 3); x:sub(2, -1, 1, 2)
v:view(1, 4):expand(3, 4); v:view(1, 4):expandAs(x); x:sum(1):squeeze(); x:unfold(2, 2, 2); v:repeatTensor(2, 2)
x:cat(y, 1); torch.cat({x, y}); torch.cat(v, v, 2); x:split(3, 2)[2]; x:chunk(2)[1]; v:diag(); x:tril(); x:triu(1)
x[2]; x[2][3]; x[{{}, 2}]; x[{{2, 3}, {-2, -1}}]; x[{2, {3}}]; x[mask]; x[x:gt(y)]; x:index(1, index)
x:gather(2, places); x:clone():scatter(2, places, 5); x:clone():indexFill(2, index, 0); x:maskedSelect(mask)
x:clone():indexAdd(1, index, y:narrow(1, 1, 2)); x:clone():indexCopy(1, index, y:narrow(1, 1, 2))
x:clone():maskedFill(mask, 1); x:clone():maskedCopy(mask, flat); x:clone():copy(flat); x:double()
torch.mm(x, y:t()); torch.mv(x, v); torch.ger(v, flat); torch.bmm(batch, batch); torch.addmm(batch[1], x, y:t())
batch[1]:clone():addmm(2, 3, x, y:t()); v:clone():addmv(0.5, x:t(), y[{{}, 1}]); torch.addbmm(batch[1], batch, batch)
x:median(); torch.median(x, 1); x:kthvalue(2); x:mode(1); x:clone():renorm(2, 1, 1); torch.renorm(x, 1, 2, 1.5)
torch.cross(x, y); batch:cross(batch:transpose(2, 3), 3); torch.inverse(batch[1] + torch.eye(3) * 3)
]]

local function evaluate(expression, values)
  return setfenv(assert(loadstring('return ' .. expression)), values)()
end

for expression in EXPRESSIONS:gmatch('%s*([^;\n]+)') do
  check.own(expression, function()
    local expected, expected_indices = evaluate(expression, operands(torch.Tensor))
    local values = operands(leaf)
    local result, indices = evaluate(expression, values)
    check.close(result.data, type(expected) == 'number' and { expected } or expected, 1e-12)
    check.equal(indices, expected_indices)
    local used = {}
    for name in expression:gmatch('%a+') do
      used[#used + 1] = torch.type(values[name]) == 'torch.autograd.Variable' and values[name]
        or nil
    end
    check.equal(
      autograd.gradcheck(function()
        return evaluate(expression, values):sum()
      end, used),
      true
    )
  end)
end

check.own('results go where they are asked to, and a number may be a string', function()
  local x, values, places = leaf({ { 3, 1, 2 } }), Variable(torch.Tensor()), torch.LongTensor()
  assert(rawequal(torch.median(values, places, x, '2'), values))
  check.equal({ values.data, places, values.requires_grad }, { { { 2 } }, { { 3 } }, true })
  check.fails('expected a list of Variables', torch.cat, { x, 5 })
  check.fails('[*Variable*] Variable index', x.sum, x, x)
end)

check.own('data and grad are plain tensors, and gradients accumulate', function()
  local data = torch.Tensor({ 1, 2 })
  local x = leaf(data)
  check.equal(
    { x.requires_grad, x.is_leaf, x.grad == nil, x.grad_fn == nil },
    { true, true, true, true }
  )
  check.equal(x.data:isSetTo(data), true)
  local y = (x * 3):sum()
  y:backward(nil, true)
  y:backward(2)
  check.equal(torch.type(x.grad), 'torch.DoubleTensor')
  check.equal(x.grad, { 9, 9 })
  x.grad:zero()
  check.equal(x.grad, { 0, 0 })
  check.equal({ y:item(), y.grad_fn, (#x)[1] }, { 9, 'SumBackward0', 2 })
  check.equal(tostring(x * 2):match('^[^\n]*'), 'Variable from MulBackward0:')
  check.fails('a second time', y.backward, y)
end)

check.own('methods mutate where those of tensors do', function()
  local x = leaf({ { 1, 2, 3 }, { 4, 5, 6 } })
  local m = 1 * x
  m[m:gt(4)] = 0
  check.equal(rawequal(m:pow(2), m), true)
  m:backward(torch.ones(2, 3))
  check.equal(x.grad, { { 2, 4, 6 }, { 8, 0, 0 } })
  check.fails('a leaf Variable that requires grad', x.add, x, 1)
  autograd.no_grad(x.add, x, -1, x.grad)
  check.equal(x.data, { { -1, -2, -3 }, { -4, 5, 6 } })
  check.equal(autograd.is_grad_enabled(), true)
end)

check.own('assignment and changes through views are differentiated', function()
  local x, w = leaf({ { 1, 2 }, { 3, 4 } }), leaf({ 5, 6 })
  local y = x:clone()
  y[1] = w
  y[{ 2, 1 }] = 0
  y:select(2, 2):mul(10)
  y:sum():backward()
  check.equal({ x.grad, w.grad }, { { { 0, 0 }, { 0, 10 } }, { 1, 10 } })
end)

check.own('a changed value gives an error or the right gradient', function()
  local x, constant = leaf({ 1, 2 }), torch.Tensor({ 3, 4 })
  local y, z = torch.exp(x), constant * x + (constant - x):sum()
  y:add(1)
  constant:zero()
  check.fails('modified by an inplace operation', y.backward, y, 1)
  z:backward()
  check.equal(x.grad, { 2, 3 })
end)

check.own('hooks, retain_grad and detach_', function()
  local a = leaf({ 1 })
  local b = a * 2
  local c = b * 2
  c:retain_grad()
  local handle = b:register_hook(function(gradient)
    return gradient * 10
  end)
  b:detach_()
  c:backward(nil, true)
  handle:remove()
  c:backward()
  check.equal({ a.grad, c.grad, b.is_leaf }, { { 44 }, { 2 }, true })
  check.fails('detach()', function()
    c.requires_grad = false
  end)
end)

check.own('grad gives higher derivatives, and leaves .grad alone', function()
  local x = leaf({ 2 })
  local slope = autograd.grad(x ^ 3, x, nil, { create_graph = true })
  check.equal(
    { slope.data, (autograd.grad(slope, { x })), x.grad == nil },
    { { 12 }, { 12 }, true }
  )
end)

check.own('Function', function()
  local scaled_square = autograd.Function({
    forward = function(ctx, x, scale)
      ctx.x, ctx.scale = x, scale
      return torch.cmul(x, x) * scale
    end,
    backward = function(ctx, gradient)
      return gradient:cmul(ctx.x):mul(2 * ctx.scale)
    end,
  })
  local x = leaf({ 1, 2 })
  scaled_square(x, 3):sum():backward()
  check.equal(x.grad, { 6, 12 })
end)

check.own('modules and criteria are nodes', function()
  local net = nn.Sequential():add(nn.Linear(4, 2)):add(nn.ReLU(true))
  local criterion, target = nn.MSECriterion(), check.sample(2, 3, 2)
  local input = check.sample(1, 3, 4)
  net:zeroGradParameters()
  local twin = net:clone()
  twin:backward(input, criterion:backward(twin:forward(input), target) * 2)
  local x = leaf(input)
  local loss = autograd.apply(criterion, autograd.apply(net, x), target) * 2
  autograd.apply(net, input * -1)
  loss:backward()
  check.close(x.grad, twin.gradInput, 1e-12)
  check.close(net:get(1).gradWeight, twin:get(1).gradWeight, 1e-12)
end)

check.own('large results do not pile up', function()
  local x, seen, alive = leaf(torch.zeros(1000, 1000)), setmetatable({}, { __mode = 'v' }), 0
  for i = 1, 20 do
    seen[i] = x + i
  end
  for _ in pairs(seen) do
    alive = alive + 1
  end
  check.equal(alive < 10, true)
end)

check.own('bad input is named', function()
  local x = leaf({ { 1, 2 }, { 3, 4 } })
  check.fails('expects a tensor, got table', Variable, { 1 })
  check.fails('no option named require_grad', Variable, x.data, { require_grad = true })
  check.fails('dimension 3 out of range', x.sum, x, 3)
  check.fails('expects an nn module', autograd.apply, 3, x)
  check.fails('counts from 1', x.sum, x, 0)
  check.fails('expected arguments', x.add, x, 'a')
  check.fails('inconsistent tensor size', torch.add, x, torch.ones(3))
  check.fails('out of range', function()
    return x[3]
  end)
  check.fails('does not require grad', x.backward, x:detach():sum())
end)
