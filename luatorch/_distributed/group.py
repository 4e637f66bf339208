"""The ranks of an MPI job: joining them, keeping their calls in step, and leaving them."""

import atexit
import os
import sys
import time
from typing import Any

import numpy as np

from luatorch._distributed import launch
from luatorch._native.library import kernels

_ENDED = "ended"
_LONGEST_CALL = 128  # bytes of a call's description
# Seconds that a rank polls for the others before it starts to sleep, and of each sleep.
_EAGER, _NAP = 0.02, 0.0005


class DistError(RuntimeError):
    """The ranks disagree, or one has ended."""

    __module__ = "luatorch.distributed"


def _load_mpi() -> Any:
    """mpi4py's MPI module, or None if no launcher has started this process."""
    try:
        import mpi4py

        if not launch.is_launched():
            return None
        # Finalising waits for all ranks, so one that has failed must not do it.
        mpi4py.rc.finalize = False
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise ImportError(
            f"distributed training needs MPI ({error}): pip install 'luatorch[mpi]'"
        ) from error
    if MPI.Is_finalized():
        raise DistError("init_process_group() was called after MPI.Finalize()")
    if not MPI.Is_initialized():
        MPI.Init_thread()
    return MPI


class Group:
    """All ranks of the job. Alone, it never touches MPI, and `comm` is None."""

    def __init__(self) -> None:
        # If the program has imported it already, mpi4py will finalise MPI, however the rank ends.
        self._finalises_itself = "mpi4py.MPI" in sys.modules
        self.mpi = _load_mpi()
        self.comm: Any = self.mpi.COMM_WORLD.Dup() if self.mpi else None
        self.rank: int = self.comm.rank if self.comm else 0
        self.size: int = self.comm.size if self.comm else 1
        self._process = os.getpid()
        self._unfinished: list[Any] = []
        started = launch.ranks_started()
        if self.size == 1 and started > 1:
            raise DistError(
                f"{started} ranks were started, but each is alone: this mpiexec belongs to another "
                "MPI than mpi4py's. Use the one in the same folder as python"
            )
        if self.comm:
            launch.joined = True
            atexit.register(self._leave)
            self._share_cores()

    def _share_cores(self) -> None:
        machine = self.comm.Split_type(self.mpi.COMM_TYPE_SHARED)
        own = os.sched_getaffinity(0)
        sharing = sum(not own.isdisjoint(theirs) for theirs in machine.allgather(own))
        machine.Free()
        cores = kernels.core_count()
        if "OMP_NUM_THREADS" not in os.environ and kernels.thread_count() == cores:
            kernels.set_thread_count(max(1, cores // sharing))

    def _exchange(self, call: str) -> list[str]:
        own, calls = np.array([call], f"S{_LONGEST_CALL}"), np.empty(self.size, f"S{_LONGEST_CALL}")
        request = self.comm.Iallgather(own.view(np.uint8), calls.view(np.uint8))
        # MPI may write to the buffers until the request ends, even if Ctrl-C has ended this wait.
        self._unfinished.append(request)
        # MPI's own wait would hold a core that another rank needs, and ignore Ctrl-C.
        eager_until = time.monotonic() + _EAGER
        while not request.Test():
            if time.monotonic() < eager_until:
                os.sched_yield()
            else:
                time.sleep(_NAP)
        self._unfinished.pop()
        return [theirs.decode() for theirs in calls]

    def agree(self, call: str) -> None:
        """Waits for all ranks to describe their next call, and raises unless they are the same.

        MPI itself would hang, or mix up the data.
        """
        if self.size == 1:
            return
        if os.getpid() != self._process:
            raise DistError(f"{call} was called in a forked process, which is no rank")
        if self.mpi.Is_finalized():
            raise DistError(f"{call} was called after MPI.Finalize()")
        calls = self._exchange(call)
        for rank, theirs in enumerate(calls):
            if theirs != calls[self.rank]:
                doing = "has ended" if theirs == _ENDED else f"called {theirs}"
                raise DistError(f"rank {self.rank} called {call}, but rank {rank} {doing}")

    def _leave(self) -> None:
        if os.getpid() != self._process or self.mpi.Is_finalized():
            return
        launch.flush_output()
        # A launcher ends the whole job when a rank exits without finalising.
        if not launch.has_failed():
            while set(self._exchange(_ENDED)) != {_ENDED}:
                pass
            self.mpi.Finalize()
        elif self._finalises_itself:
            from mpi4py.run import set_abort_status

            set_abort_status(1)


_group: Group | None = None
_active = False


def initialize() -> Group:
    """Joins the job. MPI starts once in a process, so later calls give the same group."""
    global _group, _active
    _group, _active = _group or Group(), True
    return _group


def deactivate() -> None:
    global _active
    _active = False


def is_initialized() -> bool:
    return _active


def current() -> Group:
    if _group is None or not _active:
        raise ValueError(
            "Default process group has not been initialized, please make sure to call "
            "init_process_group."
        )
    return _group
