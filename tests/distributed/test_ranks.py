"""Real jobs of two ranks."""

from pathlib import Path

import numpy as np

import luatorch

HERE = Path(__file__).parent
TH, EXAMPLE = HERE.parents[1] / "repl.py", HERE.parents[1] / "examples" / "train_distributed.lua"

KILL_IN_THIRD_EPOCH = """
local Sampler = torch.distributed.DistributedSampler
local indices = Sampler.indices
function Sampler:indices()
  if self.rank == 1 and self.epoch == 3 then
    local ffi = require 'ffi'
    ffi.cdef 'int raise(int)'
    ffi.C.raise(9)
  end
  return indices(self)
end"""


def passed(result):
    return all(f"rank {rank} passed" in result.stdout for rank in (0, 1))


def test_lua_ranks_train_as_one_process_and_an_error_ends_the_job(mpiexec):
    result = mpiexec(TH, HERE / "ranks.lua")
    assert passed(result), result.stderr
    assert result.returncode != 0
    assert "a fault on one rank" in result.stderr


def test_python_ranks_train_as_one_process_and_none_waits_for_one_that_left(mpiexec):
    result = mpiexec(HERE / "ranks.py")
    assert passed(result), result.stderr
    assert result.returncode != 0
    assert "rank 0 called barrier(), but rank 1 has ended" in result.stderr


def test_an_error_before_a_rank_joins_ends_the_job(mpiexec):
    script = "assert(os.getenv('PMI_RANK') == '0', 'absent') torch.distributed.init_process_group()"
    result = mpiexec(TH, "-e", script)
    assert result.returncode != 0
    assert "absent" in result.stderr


def test_a_job_with_a_killed_rank_resumes_and_ends_as_one_process(mpiexec, th, lua, tmp_path):
    job = [EXAMPLE, "-epochs", 4, "-checkpoint", tmp_path / "two.t7"]
    killed = mpiexec(TH, "-e", KILL_IN_THIRD_EPOCH, *job)
    assert killed.returncode != 0
    assert "epoch 2" in killed.stdout, killed.stderr
    resumed = mpiexec(TH, *job)
    assert resumed.returncode == 0, resumed.stderr
    assert resumed.stdout.startswith("resuming after epoch 2\nepoch 3")

    alone = th(*job[:-1], tmp_path / "one.t7")
    assert float(alone.stdout.split()[-1]) < 0.5
    one, two = (lua.eval("torch.load(...).state", tmp_path / name) for name in ("one.t7", "two.t7"))
    for key in ("0.weight", "0.bias", "2.weight", "2.bias"):
        np.testing.assert_allclose(two[key], one[key], atol=1e-4)


def test_a_python_job_with_a_killed_rank_resumes_bit_for_bit(mpiexec, tmp_path):
    job, broken, unbroken = HERE / "resuming.py", tmp_path / "broken.pth", tmp_path / "whole.pth"
    assert mpiexec(job, broken, 2).returncode != 0
    assert luatorch.load(broken)["epoch"] == 2
    resumed = mpiexec(job, broken)
    assert (resumed.returncode, resumed.stdout.split()) == (0, ["2", "3"]), resumed.stderr
    assert mpiexec(job, unbroken).stdout.split() == ["0", "1", "2", "3"]
    ours, expected = (luatorch.load(path)["model"] for path in (broken, unbroken))
    assert [key for key in expected if not ours[key].equal(expected[key])] == []


JOIN = "import luatorch.distributed as dist; dist.init_process_group()"


def test_an_error_ends_a_job_that_had_started_mpi_itself(mpiexec):
    fail = "assert dist.get_rank() == 0, 'a fault'; dist.barrier()"
    result = mpiexec("-c", f"from mpi4py import MPI; {JOIN}; {fail}")
    assert result.returncode != 0
    assert "a fault" in result.stderr


def test_mpi_is_started_if_need_be_and_not_used_once_finalised(mpiexec):
    start = f"import mpi4py; mpi4py.rc.initialize = False; {JOIN}; dist.barrier()"
    result = mpiexec("-c", f"{start}; mpi4py.MPI.Finalize(); dist.barrier()")
    assert "barrier() was called after MPI.Finalize()" in result.stderr
