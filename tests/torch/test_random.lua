local check = require('check')

local TYPES = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Float', 'Double' }

check.test('single numbers follow the stream of Torch7', function()
  torch.manualSeed(11)
  for _ = 1, 3 do
    check.recorded({
      {
        torch.random(),
        torch.random(10),
        torch.random(-5, 5),
        torch.uniform(),
        torch.uniform(2, 5),
      },
      { torch.normal(), torch.normal(1, 3), torch.logNormal(0.5, 0.1), torch.cauchy(1, 2) },
      { torch.exponential(2), torch.geometric(0.9), torch.bernoulli(), torch.bernoulli(0.1) },
    })
  end
end)

check.test('tensors follow the stream at any size and stride', function()
  local fills =
    { uniform = { -2, 3 }, normal = { 1, 2 }, logNormal = { 0, 0.5 }, exponential = { 3 } }
  for _, name in ipairs({ 'uniform', 'normal', 'logNormal', 'exponential' }) do
    for _, Tensor in ipairs({ torch.FloatTensor, torch.DoubleTensor }) do
      torch.manualSeed(5)
      for _, x in ipairs({ Tensor(1), Tensor(7), Tensor(70001), Tensor(37, 41):t() }) do
        check.recorded({ x[name](x, unpack(fills[name])), torch.random() }, 1e-6)
      end
    end
  end
end)

check.test('integer draws follow the stream in every type', function()
  for _, name in ipairs(TYPES) do
    torch.manualSeed(3)
    local function new(count)
      return torch[name .. 'Tensor'](count)
    end
    check.recorded({
      new(3):random(),
      new(3):random(7),
      new(3):random(2, 90),
      new(700):bernoulli(0.3),
    })
    check.recorded({
      new(0):randperm(9),
      new(3):geometric(0.5),
      new(3):bernoulli(torch.Tensor({ 0, 1, 0.5 })),
    })
  end
end)

check.test('multinomial draws what Torch7 draws', function()
  torch.manualSeed(9)
  local weights = check.sample(1, 3, 40):abs()
  for _, w in ipairs({ weights, weights[2]:float(), weights:t() }) do
    check.recorded({ torch.multinomial(w, 3), torch.multinomial(w, 50, true) })
  end
end)

check.own('the alias method draws in proportion to any weights', function()
  torch.manualSeed(2)
  local weights = torch.Tensor({ 10, 1, 6, 2, 1, 0 })
  local drawn =
    torch.multinomialAlias(torch.LongTensor(50000), torch.multinomialAliasSetup(weights))
  for i = 1, 6 do
    check.close(drawn:eq(i):sum() / 50000, weights[i] / 20, 0.01)
  end
end)

check.test('a saved state resumes the stream, between two normals too', function()
  local generator = torch.Generator()
  torch.manualSeed(generator, 77)
  check.equal(torch.initialSeed(generator), 77)
  check.recorded(torch.getRNGState(generator):narrow(1, 1, 5016))
  torch.normal(generator)
  local state = torch.getRNGState(generator)
  check.recorded(state:narrow(1, 1, 5044))
  local expected = torch.randn(generator, 1001)
  torch.setRNGState(state)
  check.equal(torch.randn(1001), expected)
end)

check.own('bad parameters are refused', function()
  check.fails('standard deviation must be strictly positive', torch.normal, 0, 0)
  check.fails('must be >= 0 and <= 1, got 2', torch.bernoulli, torch.Tensor(2), 2)
  check.fails('upper bound must be larger', torch.random, 5, 2)
  check.fails('strictly positive, got 0', torch.randperm, 0)
  check.fails('weight 2 is -1', torch.multinomial, torch.Tensor({ 2, -1 }), 1)
  check.fails('without replacement: 3 from 2', torch.multinomial, torch.Tensor({ 1, 2 }), 3)
  check.fails('RNG state is wrong size', torch.setRNGState, torch.ByteTensor(3))
  check.fails('Invalid RNG state', torch.setRNGState, torch.ByteTensor(5048):zero())
  check.fails('expected arguments: [Generator] long', torch.manualSeed)
end)
