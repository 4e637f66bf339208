local check = require('check')

check.test('callbacks see elements in row-major order, whatever the strides', function()
  local seen, x = {}, torch.range(1, 24):view(2, 3, 4):transpose(1, 3):narrow(1, 2, 2)
  x:map2(torch.range(1, 12), torch.range(1, 3):view(3, 1):expand(3, 4), function(a, b, c)
    seen[#seen + 1] = a * 10000 + b * 100 + c
  end)
  check.recorded(torch.Tensor(seen))
end)

check.test('each closure of one function keeps its own upvalues in long runs', function()
  local x = torch.zeros(1000)
  for step = 1, 8 do
    x:apply(function(value)
      return value + step
    end)
  end
  check.equal(x, torch.Tensor(1000):fill(36))
end)

check.own('a callback may resize or empty the tensor', function()
  for _, x in ipairs({ torch.ones(300, 200), torch.ones(300, 200):t() }) do
    local sum = 0
    x:apply(function(value)
      if sum == 0 then
        x:storage():resize(0)
        x:set()
        collectgarbage()
        torch.zeros(300, 200)
      end
      sum = sum + value
      return 2
    end)
    check.equal(sum, 60000)
  end
end)

check.own('a callback may raise an error or yield', function()
  local x = torch.range(1, 3)
  check.fails('stop', x.apply, x, function(value)
    return value < 3 and -value or error('stop')
  end)
  check.equal(x, { -1, -2, 3 })
  local values = coroutine.wrap(function()
    x:apply(coroutine.yield)
  end)
  check.equal({ values(), values(), values() }, { -1, -2, 3 })
end)

check.own('NaNs of any bit pattern are read as NaN', function()
  for _, name in ipairs({ 'Float', 'Double' }) do
    local x = torch[name .. 'Tensor'](300)
    require('ffi').fill(x:data(), 300 * x:elementSize(), 255)
    local count = 0
    x:apply(function(value)
      count = count + (value ~= value and 1 or 0)
    end)
    check.equal(count, 300)
    check.equal({ x[1], x:storage()[2], x:totable()[3], x:sum() }, { 0 / 0, 0 / 0, 0 / 0, 0 / 0 })
    check.equal(tostring(x):sub(1, 4), 'nan\n')
  end
end)

check.test('a result beyond an int is stored as fill stores it', function()
  local function huge()
    return 2 ^ 31 + 5
  end
  for _, name in ipairs({ 'Byte', 'Int', 'Long' }) do
    check.recorded(torch[name .. 'Tensor'](1):apply(huge))
  end
end)
