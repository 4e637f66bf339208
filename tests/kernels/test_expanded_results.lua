-- Where the elements of a result share memory, threads must not race for them: the result is the one
-- that a single thread gives.
require('nn')
local check = require('check')

local ROWS, WIDTH = 512, 300
local x = check.sample(1, ROWS, WIDTH)

local function rows(type)
  return torch.ones(1, WIDTH):type(type or x:type()):expand(ROWS, WIDTH)
end

local function one_value(count)
  return torch.ones(1):expand(count)
end

local function trained(layer, input, ...)
  for _, name in ipairs({ ... }) do
    layer[name] = one_value(layer[name]:nElement())
  end
  layer:backward(input, layer:forward(input):clone())
  local results = { layer.output, layer.gradInput }
  for _, name in ipairs({ ... }) do
    results[#results + 1] = layer[name]
  end
  return results
end

local STATISTICS = { 'running_mean', 'running_var', 'gradWeight', 'gradBias' }

local cases = {
  sort = function()
    return { torch.sort(rows(), rows('torch.LongTensor'), x, 2) }
  end,
  topk = function()
    return { torch.topk(rows(), rows('torch.LongTensor'), x, WIDTH, 2) }
  end,
  median = function()
    return { torch.median(one_value(ROWS):unfold(1, 1, 1), torch.LongTensor(), x, 2) }
  end,
  renorm = function()
    return torch.renorm(rows(), x, 2, 1, 1)
  end,
  cumsum = function()
    return torch.cumsum(rows(), x, 2)
  end,
  add = function()
    return rows():add(x)
  end,
  addmm = function()
    return rows():addmm(x, check.sample(2, WIDTH, WIDTH))
  end,
  index = function()
    return rows():index(x, 1, torch.range(1, ROWS):long())
  end,
  ['a lookup table with a largest norm'] = function()
    local layer = nn.LookupTable(ROWS, WIDTH):setMaxNorm(1)
    layer.weight = rows()
    return layer:forward(torch.range(1, ROWS))
  end,
  ['batch normalisation of rows'] = function()
    return trained(nn.BatchNormalization(WIDTH), x, unpack(STATISTICS))
  end,
  ['batch normalisation of images'] = function()
    return trained(nn.SpatialBatchNormalization(256), x:view(2, 256, 15, 20), unpack(STATISTICS))
  end,
  PReLU = function()
    return trained(nn.PReLU(256), x:view(2, 256, 15, 20), 'gradWeight')
  end,
}

for name, run in pairs(cases) do
  check.own(name .. ' does not race for an expanded result', function()
    local threads = torch.getnumthreads()
    local function with(count)
      torch.setnumthreads(count)
      torch.manualSeed(1)
      local result = torch.serialize(run())
      torch.setnumthreads(threads)
      return result
    end
    local expected = with(1)
    for _ = 1, 10 do
      assert(with(4) == expected, 'threads changed the result')
    end
  end)
end

check.own('saved statistics have room for every channel', function()
  local layer = nn.BatchNormalization(WIDTH)
  local expected = layer:forward(x):clone()
  layer.save_mean, layer.save_std = one_value(WIDTH), one_value(WIDTH)
  check.equal(layer:forward(x), expected)
end)
