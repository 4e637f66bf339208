-- nn.tables: tables of connections, whose rows are {input plane, output plane}.
local raise = require('luatorch.errors').raise

local tables = {}
nn.tables = tables

-- For each output plane in turn, `count` rows whose input planes `source(output, i)` chooses.
local function connect(outputs, count, source)
  if (tonumber(outputs) or 0) < 1 or (tonumber(count) or 0) < 1 then
    raise('nn.tables: expected positive numbers of planes')
  end
  local connections = torch.Tensor(outputs * count, 2)
  for output = 1, outputs do
    for i = 1, count do
      local row = connections[(output - 1) * count + i]
      row[1], row[2] = source(output, i), output
    end
  end
  return connections
end

-- Every input plane to every output plane.
function tables.full(inputs, outputs)
  return connect(outputs, inputs, function(_, i)
    return i
  end)
end

-- Each plane to the plane of the same number.
function tables.oneToOne(count)
  return connect(count, 1, function(output)
    return output
  end)
end

-- `count` different input planes to each output plane, dealt from a shuffled deck. The deck is
-- shuffled again as soon as too few are left, so that all are used about equally often.
function tables.random(inputs, outputs, count)
  if count > inputs then
    raise('nn.tables: cannot choose %d of %d input planes', count, inputs)
  end
  local deck, dealt = torch.randperm(inputs), 0
  return connect(outputs, count, function(_, i)
    dealt = dealt + 1
    local plane = deck[dealt]
    if i == count and dealt + count > inputs then
      deck, dealt = torch.randperm(inputs), 0
    end
    return plane
  end)
end

return tables
