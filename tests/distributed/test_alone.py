"""What needs no launcher."""

import sys

import pytest

import luatorch
import luatorch.distributed as dist
from luatorch._distributed import group
from luatorch.utils.data.distributed import DistributedSampler


@pytest.fixture(autouse=True)
def no_group(monkeypatch):
    monkeypatch.setattr(group, "_group", None)
    monkeypatch.setattr(group, "_active", False)


def test_without_mpiexec_there_is_one_rank(lua):
    pytest.importorskip("mpi4py")
    with pytest.raises(ValueError, match="call init_process_group"):
        dist.get_rank()
    with pytest.raises(ValueError, match="this is rank 0 of 1, not 1 of 2"):
        dist.init_process_group(world_size=2, rank=1)
    dist.init_process_group()
    x = luatorch.tensor([1, 2])
    dist.all_reduce(x)
    assert (dist.get_rank(), dist.get_world_size(), x.tolist()) == (0, 1, [1, 2])
    with pytest.raises(ValueError, match="only floating-point tensors, got int64"):
        dist.all_reduce(x, dist.ReduceOp.AVG)
    with pytest.raises(luatorch.LuaError, match=r"^<python>:1: the source must be a rank"):
        lua.execute("torch.distributed.broadcast(torch.ones(1), 1)")
    lua.require("nn")
    _, keys = lua.eval("nn.DistributedDataParallel(nn.Linear(1, 1)):clone():stateDict()")
    assert list(keys) == ["module.weight", "module.bias"]


def test_without_the_extra_the_error_says_what_to_install(lua, monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    with pytest.raises(ImportError, match=r"pip install 'luatorch\[mpi\]'"):
        dist.init_process_group()
    with pytest.raises(luatorch.LuaError, match=r"pip install 'luatorch\[mpi\]'"):
        lua.execute("torch.distributed.init_process_group()")


@pytest.mark.parametrize(
    ("count", "drop_last", "shares"),  # as PyTorch deals them
    [
        (7, False, [[0, 3, 6], [1, 4, 0], [2, 5, 1]]),
        (7, True, [[0, 3], [1, 4], [2, 5]]),
        (1, False, [[0], [0], [0]]),
        (2, True, [[], [], []]),
    ],
)
def test_the_sampler_gives_every_rank_equally_many(count, drop_last, shares):
    samplers = [DistributedSampler(range(count), 3, i, False, 0, drop_last) for i in range(3)]
    assert [list(sampler) for sampler in samplers] == shares
    assert len(samplers[0]) == len(shares[0])


def test_a_shuffle_covers_the_data_changes_each_epoch_and_is_the_same_in_lua(lua):
    samplers = [DistributedSampler(range(20), 2, rank, seed=3) for rank in range(2)]
    before = list(samplers[1])
    for sampler in samplers:
        sampler.set_epoch(1)
    assert sorted([*samplers[0], *samplers[1]]) == list(range(20))
    assert list(samplers[1]) != before
    in_lua = "torch.distributed.DistributedSampler(20, {num_replicas = 2, rank = 1, seed = 3})"
    assert (lua.eval(f"{in_lua}:set_epoch(1):indices()") - 1).tolist() == list(samplers[1])
