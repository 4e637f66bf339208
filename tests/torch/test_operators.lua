local check = require('check')

check.test('operators give new tensors of every type', function()
  for _, name in ipairs({ 'Byte', 'Int', 'Float', 'Double' }) do
    local x, y = torch[name .. 'Tensor']({ { 7, 2 }, { 5, 9 } }), torch[name .. 'Tensor'](4):fill(3)
    check.recorded({ x + y, x - y, x + 1, 1 + x, x - 1, 10 - x, x * 2, 2 * x, x / 2, x % 4, -x })
    check.recorded({ x * x, x * x[1], y * y, #x })
    check.equal(x, { { 7, 2 }, { 5, 9 } })
  end
end)

check.own('operands that do not fit are named', function()
  local x = torch.ones(2)
  check.fails('cannot compute number / torch.DoubleTensor', function()
    return 1 / x
  end)
  check.fails('cannot compute torch.DoubleTensor + torch.FloatTensor', function()
    return x + x:float()
  end)
  check.fails('between 1D and 2D', function()
    return x * torch.eye(2)
  end)
end)

check.test('methods and operators can be added and replaced', function()
  local class = torch.getmetatable('torch.ShortTensor')
  local add, x = class.__add__, torch.ShortTensor({ 4 })
  class.mylib = {
    first = function(tensor)
      return tensor[1]
    end,
  }
  class.__add__ = function()
    return 'replaced'
  end
  local results = { x.mylib.first(x), x + x }
  class.__add__, class.mylib = add, nil
  check.equal(results, { 4, 'replaced' })
end)
