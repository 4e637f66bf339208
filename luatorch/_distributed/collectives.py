"""Collective operations, in place on NumPy views of tensors."""

import contextlib
import enum
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._distributed.group import Group

Array = NDArray[Any]

# Elements in one MPI call. Counts are 32 bits before MPI 4, and MPI copies what it reduces.
MOST_AT_ONCE = 1 << 24


class ReduceOp(enum.Enum):
    """How `all_reduce` combines the ranks' values."""

    __module__ = "luatorch.distributed"

    SUM = "sum"
    AVG = "avg"
    PRODUCT = "product"
    MIN = "min"
    MAX = "max"


_MPI_NAMES = {ReduceOp.AVG: "SUM", ReduceOp.PRODUCT: "PROD"}
# MPI has no arithmetic for these.
_WIDER: dict[Any, Any] = {np.dtype(np.float16): np.float32, np.dtype(np.bool_): np.int32}


@contextlib.contextmanager
def _pieces(values: Array, dtype: Any) -> Iterator[list[Array]]:
    """Contiguous runs of the elements as `dtype`. If they are a copy, it is written back."""
    dense = np.ascontiguousarray(values, dtype)
    flat = dense.reshape(-1)
    yield [flat[start : start + MOST_AT_ONCE] for start in range(0, flat.size, MOST_AT_ONCE)]
    if not np.may_share_memory(dense, values):
        with np.errstate(over="ignore"):
            values[...] = dense.reshape(values.shape)


def _described(values: Array) -> str:
    return f"{values.size} {values.dtype.name}"


def all_reduce(group: Group, values: Array, op: ReduceOp) -> None:
    if op is ReduceOp.AVG and values.dtype.kind != "f":
        raise ValueError(f"all_reduce can average only floating-point tensors, got {values.dtype}")
    if group.size == 1:
        return
    group.agree(f"all_reduce({_described(values)}, {op.value})")
    operation = getattr(group.mpi, _MPI_NAMES.get(op, op.name))
    with _pieces(values, _WIDER.get(values.dtype)) as pieces:
        for piece in pieces:
            group.comm.Allreduce(group.mpi.IN_PLACE, piece, operation)
            if op is ReduceOp.AVG:
                piece /= group.size


def broadcast(group: Group, values: Array, source: int) -> None:
    if not isinstance(source, int) or not 0 <= source < group.size:
        raise ValueError(f"the source must be a rank from 0 to {group.size - 1}, got {source}")
    if group.size == 1:
        return
    group.agree(f"broadcast({_described(values)}, from {source})")
    with _pieces(values, None) as pieces:
        for piece in pieces:
            group.comm.Bcast(piece.view(np.uint8), source)


def barrier(group: Group) -> None:
    group.agree("barrier()")
