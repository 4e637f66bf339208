-- Run on two ranks by test_ranks.py. Rank 1 fails at the end, while rank 0 is busy.
package.path = paths.thisfile('../support') .. '/?.lua;' .. package.path
local check = require('check')
require('nn')

local dist = torch.distributed
dist.init_process_group()
local rank = dist.get_rank()
check.equal(dist.get_world_size(), 2)
check.equal(torch.getnumthreads(), math.max(1, math.floor(torch.getnumcores() / 2)))

for _, name in ipairs({ 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Float', 'Double' }) do
  local x = torch.Tensor({ { 1, 2 }, { 3, 4 } }):add(rank):type('torch.' .. name .. 'Tensor')
  dist.all_reduce(x:select(2, 1))
  dist.broadcast(x:select(2, 2), 1)
  check.equal(x:double(), { { 3, 3 }, { 7, 5 } })
end
check.equal(dist.all_reduce(torch.Tensor()):nElement(), 0)
check.fails('called all_reduce(3 float64, sum)', dist.all_reduce, torch.ones(2 + rank))
check.fails(
  'rank 0 has weight (float64 [2, 3]) where rank 1 has weight (float64 [3, 2])',
  nn.DistributedDataParallel,
  nn.Linear(3 - rank, 2 + rank)
)

local function model(seed)
  torch.manualSeed(seed)
  return nn.Sequential():add(nn.Linear(3, 4)):add(nn.Tanh()):add(nn.Linear(4, 2))
end

local function train(net, x, y)
  local criterion = nn.MSECriterion()
  local function gradient()
    criterion:forward(net:forward(x), y)
    return criterion:backward(net.output, y)
  end
  for _ = 1, 3 do
    net:zeroGradParameters()
    net.syncGradients = false
    net:backward(x, gradient())
    net.syncGradients = true
    net:backward(x, gradient(), 0.5)
    net:updateParameters(0.1)
    net:backwardUpdate(x, gradient(), 0.1)
  end
  return (net:getParameters())
end

local x, y = check.sample(1, 8, 3), check.sample(2, 8, 2)
local net = nn.DistributedDataParallel(model(rank), 1e-4) -- several buckets
check.close(train(net, x:chunk(2)[rank + 1], y:chunk(2)[rank + 1]), train(model(0), x, y), 1e-12)

local norm, input = nn.BatchNormalization(1), torch.Tensor({ { 1 }, { 3 + rank } })
nn.DistributedDataParallel(norm)(input, input)
check.close(norm.running_mean, { 0.2 })

io.write(('rank %d passed\n'):format(rank)) -- one write, since MPICH turns buffering off
io.flush()
dist.barrier()
assert(rank == 0, 'a fault on one rank')
sys.sleep(1000)
