local check = require('check')

local function layout(x)
  return { x:dim() > 0 and { x:size(), x:stride() } or {}, x:storageOffset() }
end

local function numbers()
  return torch.range(1, 12):storage()
end

check.test('sizes, strides and storages give the layouts of Torch7', function()
  local L = torch.LongStorage
  for _, x in ipairs({
    torch.Tensor(),
    torch.Tensor(0),
    torch.Tensor(2, 0, 3),
    torch.Tensor(2, 3, 1, 2, 2),
    torch.Tensor(L({ 2, 3 })),
    torch.Tensor(L({ 2, 3 }), L({ 1, 2 })),
    torch.Tensor(L({ 2, 3 }), L({ 0, -1 })),
    torch.Tensor(numbers()),
    torch.Tensor(numbers(), 3, L({ 2, 2 })),
    torch.Tensor(numbers(), 2, 3, 4, 2),
  }) do
    check.recorded(layout(x))
  end
end)

check.test('tables are copied and converted', function()
  check.recorded({ torch.Tensor({}), torch.IntTensor({ { 1.9, -2.9 } }), torch.Tensor({ '3' }) })
end)

check.test('a tensor or a storage is shared, not copied', function()
  local x = torch.zeros(3)
  torch.Tensor(x)[1], torch.Tensor(x:storage())[2] = 1, 2
  check.equal(x, { 1, 2, 0 })
  check.equal(torch.LongTensor(torch.LongStorage({ 4, 5 })), { 4, 5 })
end)

check.own('bad constructor arguments name their cause', function()
  check.fails('expected 2 entries at depth 2, got 1', torch.Tensor, { { 1, 2 }, { 3 } })
  check.fails('not a number', torch.Tensor, { 1, {} })
  check.fails('got torch.IntTensor', torch.Tensor, torch.IntTensor(1))
  check.fails('invalid storage offset 0', torch.Tensor, numbers(), 0, 2)
  check.fails('overflows', torch.Tensor, 2 ^ 40, 2 ^ 40)
  local endless = {}
  endless[1] = endless
  check.fails('at most 64 dimensions', torch.Tensor, endless)
end)

check.own('a HalfTensor can be filled', function()
  check.equal(torch.HalfTensor(2):fill(0.1):double(), { 0.0999755859375, 0.0999755859375 })
end)

check.test('sizes, offsets and positions may be written as strings', function()
  check.equal(
    { torch.Tensor(2, '3'):size(), torch.Tensor(2, '3', '4'):size() },
    { { 2, 3 }, { 2, 3, 4 } }
  )
  local storage = torch.Storage({ 1, 2, 3 })
  storage['3'] = storage['1']
  check.equal(torch.Tensor(storage, '2', '2'), { 2, 1 })
end)
