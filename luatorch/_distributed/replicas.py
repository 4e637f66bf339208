"""Keeps the copies of a model alike, for DistributedDataParallel in both languages."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from luatorch._distributed import collectives
from luatorch._distributed.collectives import Array, ReduceOp
from luatorch._distributed.group import DistError, Group

DEFAULT_BUCKET_MB = 25


def _buckets(arrays: Iterable[Array], capacity: float) -> Iterator[list[Array]]:
    """Lists of arrays of one type. Each fits the capacity in bytes, or is a single array."""
    in_order = sorted((array for array in arrays if array.size), key=lambda array: array.dtype.str)
    for _, alike in itertools.groupby(in_order, lambda array: array.dtype):
        bucket: list[Array] = []
        held = 0
        for array in alike:
            if bucket and held + array.nbytes > capacity:
                yield bucket
                bucket, held = [], 0
            bucket.append(array)
            held += array.nbytes
        yield bucket


class Replicas:
    """Moves many small tensors between the ranks in few messages."""

    def __init__(self, group: Group, bucket_mb: float | None = None) -> None:
        bucket_mb = DEFAULT_BUCKET_MB if bucket_mb is None else bucket_mb
        if not isinstance(bucket_mb, int | float) or not bucket_mb > 0:
            raise ValueError(f"the bucket size must be a positive number of MB, got {bucket_mb}")
        self._group, self._capacity = group, bucket_mb * 2**20

    def _in_buckets(self, arrays: Iterable[Array], transfer: Callable[[Array], None]) -> None:
        for bucket in _buckets(arrays, self._capacity) if self._group.size > 1 else ():
            if len(bucket) == 1:
                transfer(bucket[0])
                continue
            flat, start = np.concatenate(bucket, axis=None), 0
            transfer(flat)
            for array in bucket:
                array[...] = flat[start : start + array.size].reshape(array.shape)
                start += array.size

    def average(self, arrays: Iterable[Array]) -> None:
        self._in_buckets(arrays, lambda x: collectives.all_reduce(self._group, x, ReduceOp.AVG))

    def copy_from_first(self, arrays: Iterable[Array]) -> None:
        self._in_buckets(arrays, lambda x: collectives.broadcast(self._group, x, 0))

    def start(self, state: Mapping[str, Array]) -> None:
        """Checks that all ranks have the same model, and gives them the values of rank 0."""
        if self._group.size == 1:
            return
        self._group.agree("DistributedDataParallel()")
        own = [f"{key} ({x.dtype.name} {list(x.shape)})" for key, x in state.items()]
        first, *others = self._group.comm.allgather(own)
        for rank, theirs in enumerate(others, 1):
            for a, b in itertools.zip_longest(first, theirs, fillvalue="nothing"):
                if a != b:
                    raise DistError(
                        "DistributedDataParallel needs the same model on all ranks, "
                        f"but rank 0 has {a} where rank {rank} has {b}"
                    )
        self.copy_from_first(state.values())
