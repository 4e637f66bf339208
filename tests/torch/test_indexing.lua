local check = require('check')

local function matrix()
  return torch.Tensor({ { 1, 2, 3 }, { 4, 5, 6 } })
end

check.test('numbers, ranges and LongStorages select what Torch7 selects', function()
  local x = matrix()
  local keys = { 1, -1, '2', {}, { 2 }, { -1, -1 }, { {}, 2 }, { {}, { 2 } }, { { 1 }, { 2, -1 } } }
  keys[#keys + 1] = torch.LongStorage({ 1, 2 })
  for _, key in ipairs(keys) do
    local changed = matrix()
    changed[key] = 9
    check.recorded({ x[key], changed })
  end
  check.equal(x[1][2.7], 2)
  check.equal(x.nothing, nil)
end)

check.test('a slice takes the elements of a tensor of any type', function()
  local x = matrix()
  x[1] = torch.IntTensor({ 7, 8, 9 })
  x[{ {}, 3 }] = torch.FloatTensor({ 0, -1 })
  x[2][1] = torch.Tensor({ 3 })
  check.equal(x, { { 7, 8, 0 }, { 3, 5, -1 } })
end)

check.test('every type converts what is stored as C does', function()
  for _, name in ipairs({ 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Float', 'Double' }) do
    local x = torch[name .. 'Tensor'](4)
    x[1], x[2], x[3], x[-1] = -1, 300, 3.7, -3.7
    check.recorded({ x[1], x[2], x[3], x[4] })
  end
end)

check.own('a bad index names the dimension and its size', function()
  local x = matrix()
  local function get(tensor, key)
    return tensor[key]
  end
  check.fails('index out of range: 3 in dimension 1 of size 2', get, x, 3)
  check.fails('index out of range: 0 in dimension 1 of size 3', get, x[1], 0)
  check.fails('index out of range', get, x[1], 0 / 0)
  check.fails('index out of bound: 4 in dimension 2 of size 3', get, x, { 1, 4 })
  check.fails('too many indices provided: 3 for a 2D tensor', get, x, { 1, 1, 1 })
  check.fails('end index must be greater or equal', get, x, { { 2, 1 } })
  check.fails('empty tensor', get, torch.Tensor(), 1)
end)

check.own('a view of a storage that has shrunk is refused', function()
  local x = matrix()
  x:storage():resize(2)
  check.fails('beyond its storage', function()
    return x[2][3]
  end)
  check.fails('beyond its storage', x.zero, x)
  check.equal(x:resize(3, 2):zero(), { { 0, 0 }, { 0, 0 }, { 0, 0 } })
end)

check.test('a range may lack its start, and an index may be a string', function()
  local x = torch.range(1, 12):view(4, 3)
  check.recorded({ x[{ { nil, 2 } }], x[{ { nil, -2 }, 2 }], x[{ '2' }], x[{ '2', '3' }] })
end)
