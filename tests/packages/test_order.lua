-- The order of `pairs` and `next` depends on the keys alone.
local check = require('check')

local function keys_of(t)
  local keys = {}
  for key in pairs(t) do
    keys[#keys + 1] = tostring(key)
  end
  return table.concat(keys, ' ')
end

local function raw_keys(t)
  local keys, count = {}, 0
  for key in require('luatorch.compat52.order').raw_next, t do
    keys[key], count = true, count + 1
  end
  return keys, count
end

check.own('numbers come first, then strings by their bytes, then booleans', function()
  local t = { 'x', 'y', b = 1, a = 1, B = 1, [true] = 1, [false] = 1, [0] = 1, [7] = 1 }
  t[-1], t[1.5] = 1, false
  assert(keys_of(t) == '0 1 2 7 -1 1.5 B a b false true', keys_of(t))
  assert(next(t) == 0 and next(t, 'B') == 'a' and next(t, true) == nil)
end)

check.test('a table without string keys has the order of Torch7', function()
  local t = { 1, 2, 3 }
  for i = 1, 12 do
    t[i * i * 37] = true
  end
  check.recorded(keys_of(t))
end)

check.own('earlier walks leave no trace', function()
  local t = { m = 1 }
  assert(keys_of(t) == 'm')
  t.z, t.a, t[1] = 1, 1, 1
  assert(next(t, 'a') == 'm')
  assert(keys_of(t) == '1 a m z')
  t.m = nil
  assert(keys_of(t) == '1 a z')
end)

check.own('every key comes once, while keys are cleared and other walks run', function()
  local generator = torch.Generator()
  torch.manualSeed(generator, 1)
  local function draw(n)
    return torch.random(generator, n)
  end
  for _ = 1, 60 do
    local t, kinds, size = {}, draw(5), draw(3) == 1 and 600 or 12
    for _ = 1, 4 do
      for i = 1, draw(size) do
        local keys = { i, draw(900) / 4, {}, 'k' .. draw(900), draw(2) == 1 }
        t[keys[draw(kinds)]] = i
        next(t)
      end
      local left, count = raw_keys(t)
      for key, value in draw(2) == 1 and next or pairs(t), t do
        assert(left[key] and value == t[key])
        left[key], count = nil, count - 1
        if draw(3) == 1 then
          t[key] = nil
          next(t)
          pairs(t)
        end
      end
      assert(count == 0)
    end
  end
end)

check.test('a walk keeps no key alive', function()
  local t = setmetatable({ name = 1 }, { __mode = 'k' })
  t[{}] = 1
  keys_of(t)
  collectgarbage()
  assert(keys_of(t) == 'name')
end)

check.own('a key that the table never had is refused', function()
  assert(select(2, pcall(next, { a = 1 }, 'b')):find("invalid key to 'next'"))
end)
