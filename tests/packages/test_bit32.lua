local bit32 = require('bit32')
local check = require('check')

-- The values are those of Lua 5.2.
check.own('results are unsigned', function()
  check.equal({ bit32.band(), bit32.bor(), bit32.bnot(0) }, { 0xffffffff, 0, 0xffffffff })
  check.equal(
    { bit32.band(-1, 0xf0f0f0f0, 2 ^ 40 + 2 ^ 31), bit32.bxor(5, '3', -1) },
    { 2 ^ 31, 0xfffffff9 }
  )
  check.equal({ bit32.btest(1, 2), bit32.btest(3, 2) }, { false, true })
end)

check.own('shifts and rotations', function()
  local x = 0x80000001
  check.equal({ bit32.lshift(x, 1), bit32.lshift(x, -1), bit32.lshift(x, 32) }, { 2, 2 ^ 30, 0 })
  check.equal({ bit32.rshift(x, 0), bit32.rshift(x, -31), bit32.rshift(x, 33) }, { x, 2 ^ 31, 0 })
  check.equal(
    { bit32.arshift(x, 1), bit32.arshift(x, 40), bit32.arshift(x, -1) },
    { 0xc0000000, 0xffffffff, 2 }
  )
  check.equal(
    { bit32.lrotate(x, 33), bit32.rrotate(x, 1), bit32.rrotate(x, -1) },
    { 3, 0xc0000000, 3 }
  )
end)

check.own('fields', function()
  check.equal(
    { bit32.extract(0xabcd, 4, 8), bit32.extract(-1, 0, 32), bit32.extract(4, 2) },
    { 0xbc, 0xffffffff, 1 }
  )
  check.equal(bit32.replace(0xabcd, 0x1ff, 4, 8), 0xaffd)
  check.fails('non-existent bits', bit32.extract, 1, 30, 3)
  check.fails('number expected, got nil', bit32.band, 1, nil)
end)
