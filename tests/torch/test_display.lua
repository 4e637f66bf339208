local check = require('check')

local function shown(...)
  for _, value in ipairs({ ... }) do
    check.recorded(tostring(value))
  end
end

local T = torch.DoubleTensor

check.test('vectors take one format for all their elements', function()
  shown(T(), T({ 1, -20, 300 }), T({ 999999999, 1 }), T({ 1e9, 1 }), T({ 0.5, -1 }), T({ 0, 0 }))
  shown(T({ 0.001, 0.002 }), T({ 0, 1e-5 }), T({ 100000.5, 1000 }), T({ 1000.5, 0.5 }))
  shown(T({ 1e-100, 1e100 }), T({ 1 / 0, 1 }), T({ -1 / 0, 1.5 }), T({ 1, 0 / 0, 0.5 }))
end)

check.test('exact halves round away from zero', function()
  shown(T({ 10000.5, 0.5 }), T({ -14.90625, 1.00005 }), T({ 8577450, 4e9 }), T({ 1 / 128, 0 / 0 }))
end)

check.test('wide matrices come in blocks of columns', function()
  shown(torch.range(1, 60):view(2, 30), torch.range(1, 24):view(2, 12) / 10000.5)
  shown(torch.range(1, 48):view(2, 2, 12) / 1000.5, torch.range(1, 27):view(1, 1, 27))
end)

check.test('the first index changes fastest between matrices', function()
  shown(torch.range(1, 12):view(2, 3, 1, 2), torch.range(1, 8):view(2, 2, 2):transpose(1, 3))
end)

check.test('every type of tensor and storage prints', function()
  for name in ('Byte Char Short Int Long Half Float Double'):gmatch('%a+') do
    local x = T({ { 1.5, 100 } }):type('torch.' .. name .. 'Tensor')
    shown(x, x:storage(), torch[name .. 'Storage']())
  end
end)
