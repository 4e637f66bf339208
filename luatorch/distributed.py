"""Processes that train together, as `mpiexec -n 2 python train.py` starts them."""

import importlib.util
from typing import Any

from luatorch._distributed import collectives as _collectives
from luatorch._distributed import group as _group
from luatorch._distributed.collectives import ReduceOp
from luatorch._distributed.group import DistError
from luatorch._tensor import Tensor
from luatorch._tensor.placement import host_arrays as _host_arrays

__all__ = [
    "DistError",
    "ReduceOp",
    "all_reduce",
    "barrier",
    "broadcast",
    "destroy_process_group",
    "get_rank",
    "get_world_size",
    "init_process_group",
    "is_available",
    "is_initialized",
]


def is_available() -> bool:
    """Whether the `mpi` extra is installed."""
    return importlib.util.find_spec("mpi4py") is not None


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: Any = None,
    world_size: int = -1,
    rank: int = -1,
) -> None:
    """Joins the ranks that `mpiexec` started. Without it, this process is the only rank.

    Every `backend` means MPI. A `world_size` or `rank` must be the one that `mpiexec` gave.
    """
    group = _group.initialize()
    if world_size not in (-1, group.size) or rank not in (-1, group.rank):
        _group.deactivate()
        raise ValueError(
            f"this is rank {group.rank} of {group.size}, not {rank} of {world_size}: "
            "ranks are started by `mpiexec -n N`"
        )


def is_initialized() -> bool:
    """Whether `init_process_group` has been called."""
    return _group.is_initialized()


def destroy_process_group() -> None:
    """Undoes `init_process_group`. MPI itself lasts until the process ends."""
    _group.deactivate()


def get_rank() -> int:
    """This process's number, from 0."""
    return _group.current().rank


def get_world_size() -> int:
    """The number of ranks."""
    return _group.current().size


def _writable(tensor: Tensor) -> Any:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"expected a tensor, got {type(tensor).__name__}")
    tensor._count_write()
    return _host_arrays([tensor])


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM) -> None:
    """Replaces the elements by their sum, or another `op`, over all ranks."""
    with _writable(tensor) as (array,):
        _collectives.all_reduce(_group.current(), array, ReduceOp(op))


def broadcast(tensor: Tensor, src: int) -> None:
    """Replaces the elements by those of the rank `src`."""
    with _writable(tensor) as (array,):
        _collectives.broadcast(_group.current(), array, src)


def barrier() -> None:
    """Waits until all ranks have called it."""
    _collectives.barrier(_group.current())
