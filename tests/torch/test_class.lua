local check = require('check')

local zoo = {}
local Animal = torch.class('zoo.Animal', zoo)
local Dog, parent = torch.class('zoo.Dog', 'zoo.Animal', zoo)

function Animal:__init(name)
  self.name = name
end

function Animal:__tostring__()
  return 'animal ' .. self.name
end

function Dog:__init(name)
  parent.__init(self, name .. '!')
end

check.test('classes inherit methods and operators, also those defined later', function()
  local dog = zoo.Dog('Rex')
  function Animal.__add__(a, b)
    return a.name .. b
  end
  function Animal:__call__(suffix)
    return self.name .. suffix
  end
  check.equal({ tostring(dog), dog + '?', dog('.') }, { 'animal Rex!', 'Rex!?', 'Rex!.' })
  check.fails('no multiplication operator', function()
    return dog * 2
  end)
end)

check.test('objects tell their class', function()
  local dog = zoo.Dog('Rex')
  check.equal({ torch.type(dog), torch.type(1), torch.version(dog) }, { 'zoo.Dog', 'number', 1 })
  check.equal(torch.typename({}), nil)
  check.equal(torch.type(torch.factory('zoo.Dog')()), 'zoo.Dog')
  torch.setmetatable(dog, 'zoo.Animal')
  check.equal(torch.type(dog), 'zoo.Animal')
  assert(rawequal(torch.getmetatable('zoo.Dog'), Dog))
  assert(rawequal(torch.getconstructortable('zoo.Dog'), zoo.Dog))
end)

check.test('isTypeOf takes a class, a whole name or a pattern', function()
  local answers = {}
  for i, wanted in ipairs({ zoo.Animal, 'zoo.Animal', 'zoo.An', 'Dog', '.*An', 'D.g', 'nn%..*' }) do
    answers[i] = torch.isTypeOf(zoo.Dog('Rex'), wanted)
  end
  check.recorded(answers)
end)

check.test('__index__ and __newindex__ come before the class', function()
  local Squares = torch.class('zoo.Squares', zoo)
  function Squares.__index__(_, key)
    if type(key) == 'number' then
      return key * key, true
    end
    return false
  end
  function Squares:__newindex__(key, value)
    rawset(self, 'last', key .. value)
    return true
  end
  Squares.sides = 4
  local squares = zoo.Squares()
  squares.a = 'b'
  check.equal({ squares[3], squares.sides, squares.last }, { 9, 4, 'ab' })
end)

check.test('the chain of metatables holds only classes, and ends in nil', function()
  local chain, metatable = {}, getmetatable(zoo.Dog('Rex'))
  while metatable ~= nil do
    chain[#chain + 1] = metatable.__typename or 'not a class'
    metatable = getmetatable(metatable)
  end
  check.equal(chain, { 'zoo.Dog', 'zoo.Animal' })
  check.equal(getmetatable(getmetatable(torch.FloatTensor())), nil)
end)

check.test('__index__ serves a table that torch.setmetatable adopts', function()
  local Base = torch.class('zoo.Base', zoo)
  function Base.__index__(_, key)
    if key == 1 then
      return 'found', true
    end
    return false
  end
  local object = {}
  torch.setmetatable(object, 'zoo.Base')
  check.equal(object[1], 'found')
end)

check.test("Lua's registry knows each class, and a name cleared there is free again", function()
  local registry, first = debug.getregistry(), torch.class('zoo.Phoenix', zoo)
  assert(rawequal(registry['zoo.Phoenix'], first))
  check.equal(
    { registry[first], registry[getmetatable(torch.IntTensor)] },
    { 'zoo.Phoenix', 'torch.IntTensor' }
  )
  registry['zoo.Phoenix'] = nil
  local second = torch.class('zoo.Phoenix', zoo)
  assert(not rawequal(first, second) and rawequal(getmetatable(zoo.Phoenix()), second))
end)

check.own("a class cannot take a name from Lua's own registry", function()
  check.fails("keeps the name '_LOADED'", torch.class, '_LOADED', zoo)
end)

check.test('bad class declarations are refused', function()
  check.fails('already assigned', torch.class, 'zoo.Dog', zoo)
  check.fails('invalid parent class name', torch.class, 'zoo.Cat', 'zoo.Nothing', zoo)
  check.fails('invalid module name', torch.class, 'nowhere.Cat')
  check.fails('no constructor available', torch.Allocator)
end)

check.test('native objects have addresses and environments', function()
  local x = torch.Tensor(2)
  assert(torch.isTensor(x) and torch.Tensor.isTensor(x) and not torch.isTensor(x:storage()))
  assert(torch.isequal(x:storage(), x:storage()) and not torch.isequal(x, x:clone()))
  torch.setenv(x, { note = 1 })
  check.equal(torch.getenv(x).note, 1)
  x:retain()
  check.equal(torch.pointer(torch.pushudata(x:cdata(), 'torch.DoubleTensor')), torch.pointer(x))
end)
