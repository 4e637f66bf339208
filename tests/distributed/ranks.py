"""Run on two ranks by test_ranks.py. Rank 1 leaves at the end, while rank 0 waits for it."""

import copy
import sys

import numpy as np
import pytest

import luatorch as torch
import luatorch.distributed as dist
from luatorch import nn
from luatorch._distributed import collectives
from luatorch.nn.parallel import DistributedDataParallel

dist.init_process_group("gloo")
rank = dist.get_rank()
collectives.MOST_AT_ONCE = 4  # as for a tensor too large for one call

values = np.arange(10.0).reshape(2, 5)
for op, combine in [("SUM", np.sum), ("AVG", np.mean), ("PRODUCT", np.prod), ("MIN", np.min)]:
    x = torch.tensor(values + rank).t()
    dist.all_reduce(x, getattr(dist.ReduceOp, op))
    assert x.t().tolist() == combine([values, values + 1], axis=0).tolist()
x, scalar, flags = torch.tensor(values * rank), torch.tensor(rank), torch.tensor([rank, 0]).bool()
dist.broadcast(x, 1)
dist.all_reduce(scalar, dist.ReduceOp.MAX)
dist.all_reduce(flags)
assert (x.tolist(), scalar.item(), flags.tolist()) == (values.tolist(), 1, [True, False])

with pytest.raises(dist.DistError, match=r"has bias \(float32 \[2\]\) where rank 1 has nothing"):
    DistributedDataParallel(nn.Linear(2, 2, bias=rank == 0))


class Model(nn.Module):
    def __init__(self, seed):
        super().__init__()
        torch.manual_seed(seed)
        self.body = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2))
        self.extra, self.unused = nn.Linear(2, 2), nn.Linear(1, 1)

    def forward(self, x, extra):
        return self.extra(self.body(x)) if extra else self.body(x)


def loss_on(net, half):
    rows = slice(4 * half, 4 * half + 4)
    return ((net(inputs[rows], extra=half == 1) - targets[rows]) ** 2).mean()


def step(net):
    with torch.no_grad():
        for parameter in net.parameters():
            if parameter.grad is not None:
                parameter -= 0.1 * parameter.grad
    net.zero_grad()


torch.manual_seed(7)
inputs, targets = torch.randn(8, 3), torch.randn(8, 2)
alone, net = Model(0), copy.deepcopy(DistributedDataParallel(Model(rank), bucket_cap_mb=1e-4))
for _ in range(3):
    (loss_on(alone, 0) + loss_on(alone, 1)).backward()
    with net.no_sync():
        loss_on(net, rank).backward()
    loss_on(net, rank).backward()
    assert net.module.unused.weight.grad is None
    step(alone)
    step(net)
assert list(net.state_dict()) == [f"module.{key}" for key in alone.state_dict()]
for ours, theirs in zip(net.parameters(), alone.parameters(), strict=True):
    np.testing.assert_allclose(ours.detach(), theirs.detach(), atol=1e-6)

norm = DistributedDataParallel(nn.BatchNorm1d(1))
norm(torch.tensor([[1.0], [3.0 + rank]])).sum().backward()
assert norm.module.running_mean.item() == pytest.approx(0.2)

print(f"rank {rank} passed", flush=True)
if rank == 1:
    sys.exit()
dist.barrier()
