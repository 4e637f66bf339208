-- torch.distributed: processes that train together, as `mpiexec -n 2 th train.lua` starts them.
-- The names are those of Python's luatorch.distributed, and ranks count from 0 in both.
local host = require('luatorch.bridge.host')
local raise = require('luatorch.errors').raise

local distributed = {
  ReduceOp = { SUM = 'sum', AVG = 'avg', PRODUCT = 'product', MIN = 'min', MAX = 'max' },
}
torch.distributed = distributed

local imported

-- Most scripts never need it, and start sooner without.
local function python()
  imported = imported or host.import('distributed')
  return imported
end

local function tensor_for(name, value)
  return torch.isTensor(value) and value
    or raise('%s: expected a tensor, got %s', name, torch.type(value))
end

-- Whether the `mpi` extra is installed.
function distributed.is_available()
  return python().is_available()
end

-- Joins the ranks that mpiexec started. Without it, this process is the only rank.
function distributed.init_process_group()
  python().init_process_group()
end

-- Whether init_process_group has been called.
function distributed.is_initialized()
  return python().is_initialized()
end

-- Undoes init_process_group. MPI itself lasts until the process ends.
function distributed.destroy_process_group()
  python().destroy_process_group()
end

-- This process's number, from 0.
function distributed.get_rank()
  return python().get_rank()
end

-- The number of ranks.
function distributed.get_world_size()
  return python().get_world_size()
end

-- Replaces the elements by their sum over all ranks, and returns the tensor. `op` may also be 'avg',
-- 'product', 'min' or 'max'.
function distributed.all_reduce(tensor, op)
  python().all_reduce(tensor_for('all_reduce', tensor), op or 'sum')
  return tensor
end

-- Replaces the elements by those of the rank `source`, and returns the tensor.
function distributed.broadcast(tensor, source)
  python().broadcast(tensor_for('broadcast', tensor), source)
  return tensor
end

-- Waits until all ranks have called it.
function distributed.barrier()
  python().barrier()
end

local Sampler = torch.class('torch.distributed.DistributedSampler')

-- torch.distributed.DistributedSampler(count [, options])
-- Deals `count` examples out to the ranks. The options are `shuffle` (true), `seed` (0), `drop_last`
-- (false), `num_replicas` and `rank`.
function Sampler:__init(count, options)
  if type(count) ~= 'number' or count < 1 or count % 1 ~= 0 then
    raise('DistributedSampler: expected a positive number of examples, got %s', tostring(count))
  end
  options = options or {}
  self.count, self.epoch, self.seed = count, 0, options.seed or 0
  self.num_replicas = options.num_replicas or distributed.get_world_size()
  self.rank = options.rank or distributed.get_rank()
  self.shuffle, self.drop_last = options.shuffle ~= false, options.drop_last or false
end

-- Chooses the shuffle, which depends on the seed and the epoch alone.
function Sampler:set_epoch(epoch)
  self.epoch = epoch
  return self
end

-- This rank's examples, as a LongTensor of indices from 1. All ranks get equally many: the first are
-- repeated, or with `drop_last` the last are left out.
function Sampler:indices()
  return python().share(
    self.count,
    self.epoch,
    self.num_replicas,
    self.rank,
    self.shuffle,
    self.seed,
    self.drop_last
  )
end

return distributed
