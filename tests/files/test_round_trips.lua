local check = require('check')
local digest = require('digest')

local TYPES = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Float', 'Double' }
local NUMBERS =
  { 0, -1, 2 ^ 53, 1 / 3, 5e-324, 1.7976931348623157e308, math.huge, -math.huge, 0 / 0 }

local classes = {}
torch.class('classes.Record', classes)

-- Returns a function that makes values, which may refer to those that it made before.
local function maker(seed)
  local stream, made, makers = digest.stream(seed), {}, {}
  local function below(limit)
    return math.floor((stream() + 1) / 2 * limit)
  end
  local function pick(list)
    return list[below(#list) + 1]
  end
  local function kept(value)
    made[#made + 1] = value
    return value
  end
  local function make(depth)
    return makers[below(depth > 0 and #makers or #makers - 2) + 1](depth - 1)
  end
  local function filled(container, depth)
    for _ = 1, below(7) do
      local key = below(3) == 0 and 'k' .. below(9) or below(5)
      container[key] = make(depth)
    end
    return container
  end
  local function view()
    local x = pick(made)
    if not torch.isTensor(x) then
      local values = check.sample(below(1000) + 1, below(4) + 1, below(4) + 1):mul(100):abs()
      x = values:type('torch.' .. pick(TYPES) .. 'Tensor')
    end
    local d = below(2) + 1
    return kept(pick({ x:t(), x:narrow(d, below(x:size(d)) + 1, 1), x }))
  end

  makers = {
    function()
      return pick({ pick(NUMBERS), stream() * 10 ^ (below(600) - 300), true, false })
    end,
    function()
      return string.char(below(256), pick({ 0, 10, 13, 32 }), below(256)):rep(below(3))
    end,
    function()
      return pick(made)
    end,
    view,
    view,
    function(depth)
      return filled(kept({}), depth)
    end,
    function(depth)
      return filled(kept(classes.Record()), depth)
    end,
  }
  return function()
    return filled(kept({}), 5)
  end
end

-- Two values agree, and `twins` maps objects one to one.
local function assert_isomorphic(a, b, twins)
  check.equal(torch.type(b), torch.type(a))
  if type(a) ~= 'table' and type(a) ~= 'userdata' then
    return check.equal(b, a)
  end
  local from, to = torch.pointer(a), torch.pointer(b)
  if twins[from] or twins[to] then
    return check.equal({ twins[from], twins[to] }, { to, from })
  end
  twins[from], twins[to] = to, from
  if torch.isTensor(a) then
    check.equal(
      { b:size(), b:stride(), b:storageOffset() },
      { a:size(), a:stride(), a:storageOffset() }
    )
    return assert_isomorphic(a:storage(), b:storage(), twins)
  elseif torch.isStorage(a) then
    return check.equal(b, a)
  end
  for key, value in pairs(a) do
    assert_isomorphic(value, b[key], twins)
  end
  for key in pairs(b) do
    assert(a[key] ~= nil)
  end
end

local function through_file(value, encode)
  local path = os.tmpname()
  local file = encode(torch.DiskFile(path, 'rw'))
  os.remove(path)
  file:writeObject(value)
  local copy = file:seek(1):readObject()
  file:close()
  return copy
end

local ROUTES = {
  ['a binary string'] = function(value)
    return torch.deserialize(torch.serialize(value))
  end,
  ['an ascii file'] = function(value)
    return through_file(value, torch.File.ascii)
  end,
  ['a big-endian file with short longs'] = function(value)
    return through_file(value, function(file)
      return file:binary():bigEndianEncoding():longSize(4)
    end)
  end,
}

for name, route in pairs(ROUTES) do
  check.own('random graphs of values survive ' .. name, function()
    for seed = 1, 100 do
      local value = maker(seed)()
      assert_isomorphic(value, route(value), {})
    end
  end)
end

check.test('a generator goes on where it was', function()
  for _, format in ipairs({ 'binary', 'ascii' }) do
    local generator = torch.Generator()
    torch.manualSeed(generator, 5)
    torch.normal(generator)
    local copy = torch.deserialize(torch.serialize(generator, format), format)
    check.equal(torch.randn(copy, 700), torch.randn(generator, 700))
  end
end)

check.test('a stored closure takes lengths and powers as the original does', function()
  local function measure(list, flag)
    local total, ready = #list + #(flag and list or 'abc'), true
    for i = 1, #list do
      total = total + i ^ 2 + select('#', true, #{ #list, true })
    end
    return total ^ #'xy', ready
  end
  local copy = torch.deserialize(torch.serialize(measure))
  local virtual = setmetatable({}, {
    __len = function()
      return 5
    end,
  })
  check.equal({ copy({ 1, 2 }, false) }, { 196, true })
  check.equal({ copy(virtual, true) }, { 5625, true })
end)

check.own(
  'stored bytecode takes lengths without our rewriting, so that Torch7 can run it',
  function()
    local stored = torch.serialize(function(list)
      return #list + #{ #list }
    end)
    local bare = assert(load(stored:sub(13, -13)))
    local booleans = debug.getmetatable(true)
    debug.setmetatable(true, nil)
    local _, result = pcall(bare, { 1, 2 })
    debug.setmetatable(true, booleans)
    check.equal(result, 3)
  end
)

check.test("the packages' own functions can be saved", function()
  require('image')
  require('optim')
  require('nn')
  local copy = torch.deserialize(torch.serialize({
    method = optim.adam,
    flip = image.hflip,
    fill = nn.utils.recursiveFill,
    forward = nn.Module.forward,
  }))
  local x = copy.method(function(at)
    return 0, at:clone()
  end, torch.ones(1))
  check.close(x, { 0.999 }, 1e-6)
  check.equal(copy.flip(torch.Tensor({ { 1, 2 } })), { { 2, 1 } })
  check.equal(copy.fill({ x }, -3)[1], { -3 })
  check.equal(copy.forward(nn.Abs(), x), { 3 })
end)

check.test("a layer that holds another class's method, or wraps its own, can be cloned", function()
  require('nn')
  local layer = nn.Linear(2, 2)
  layer.accGradParameters = nn.Module.accGradParameters
  local plain = layer.updateOutput
  function layer:updateOutput(input)
    return plain(self, input):mul(2)
  end
  local clone, x = layer:clone(), torch.ones(2)
  clone:zeroGradParameters()
  check.close(clone:forward(x), (layer.weight * x + layer.bias) * 2)
  clone:backward(x, x)
  check.equal(clone.gradBias, { 0, 0 })
end)

check.test('saveobj and loadobj are older names of save and load', function()
  local path = paths.tmpname()
  torch.saveobj(path, { 1, torch.ones(2) })
  check.equal({ torch.load(path), torch.loadobj(path) }, { { 1, { 1, 1 } }, { 1, { 1, 1 } } })
end)

check.own("a tensor class's function is saved under that class, not the default type", function()
  for _, name in ipairs({ 'Byte', 'Char', 'Short', 'Int', 'Long', 'Float', 'Double' }) do
    torch.setdefaulttensortype('torch.' .. name .. 'Tensor')
    local saved = torch.serialize(torch.Tensor.new)
    torch.setdefaulttensortype('torch.HalfTensor')
    check.equal(torch.deserialize(saved)():type(), 'torch.' .. name .. 'Tensor')
  end
end)
