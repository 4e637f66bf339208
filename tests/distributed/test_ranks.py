"""Real jobs of two ranks."""

from pathlib import Path

import numpy as np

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
