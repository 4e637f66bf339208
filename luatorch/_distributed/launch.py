"""This process as one that `mpiexec` has started. Every import of luatorch loads this module."""

import atexit
import ctypes
import os
import signal
import sys

joined = False  # whether MPI has started here
_failed = False


def is_launched() -> bool:
    return any(name.startswith(("PMI_", "PMIX_", "OMPI_COMM_WORLD_")) for name in os.environ)


def ranks_started() -> int:
    count = os.environ.get("PMI_SIZE") or os.environ.get("OMPI_COMM_WORLD_SIZE") or ""
    return int(count) if count.isdecimal() else 1


def local_rank() -> int:
    """Which of the ranks on this machine this is, from 0."""
    names = "MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"
    rank = next(filter(None, map(os.environ.get, names)), "")
    return int(rank) if rank.isdecimal() else 0


def note_failure() -> None:
    """Makes the exit of this process end the whole job at once."""
    global _failed
    _failed = True


def has_failed() -> bool:
    # Python sets this when it prints an uncaught exception.
    return _failed or hasattr(sys, "last_value")


def flush_output() -> None:
    """A launcher that ends the job does not wait for buffers."""
    sys.stdout.flush()
    ctypes.CDLL(None).fflush(None)


def _end_job_if_failed(process: int) -> None:
    # Until MPI has started, MPICH's launcher overlooks any exit but one by a signal, and the other
    # ranks would wait for this one for ever.
    if has_failed() and not joined and os.getpid() == process:
        flush_output()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)


if ranks_started() > 1:
    atexit.register(_end_job_if_failed, os.getpid())
