import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def mpiexec():
    """Runs Python with these arguments on two ranks, which talk through shared memory."""
    launcher = Path(sys.executable).with_name("mpiexec")
    if not launcher.exists():
        pytest.skip("the mpi extra is not installed")
    environment = os.environ | {"PYTHONPATH": str(ROOT), "UCX_TLS": "self,sm"}
    environment.pop("OMP_NUM_THREADS", None)
    loopback = ["-launcher", "fork", "-localhost", "127.0.0.1", "-iface", "lo"]

    def run(*arguments):
        command = [launcher, *loopback, "-n", "2", sys.executable, *map(str, arguments)]
        # On a timeout, `timeout` sends the signal that makes mpiexec end its ranks.
        options = {"env": environment, "cwd": ROOT, "capture_output": True, "text": True}
        result = subprocess.run(["timeout", "90", *command], check=False, **options)
        assert result.returncode != 124, f"the job hung:\n{result.stdout}\n{result.stderr}"
        return result

    return run
