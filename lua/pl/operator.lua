-- Lua's operators as functions, by name and, in `optable`, by symbol.
local operator = { optable = {} }

local function define(name, symbol, body)
  operator[name] = assert(loadstring('local a, b = ... return ' .. body, '=operator.' .. name))
  operator.optable[symbol] = operator[name]
end

for name, symbol in
  ([[
  add + sub - mul * div / mod % pow ^ concat .. eq == neq ~= lt < le <= gt > ge >= land and lor or
]]):gmatch('(%S+) (%S+)')
do
  define(name, symbol, 'a ' .. symbol .. ' b')
end
define('call', '()', 'a(select(2, ...))')
define('index', '[]', 'a[b]')
define('len', '#', '#a')
define('lnot', 'not', 'not a')
define('match', '~', 'a:find(b) ~= nil')
define('nop', '', '...')
define('table', '{}', '{ ... }')
define('unm', 'unm', '-a')

return operator
