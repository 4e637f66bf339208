"""Python beneath torch.distributed and nn.DistributedDataParallel."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from luatorch import distributed
from luatorch._distributed import group
from luatorch._distributed.replicas import Replicas
from luatorch._lua.errors import PlainError
from luatorch._tensor.placement import host_arrays
from luatorch.utils.data import DistributedSampler


def _start(bucket_mb: float, keys: Any, tensors: Any) -> None:
    with host_arrays(tensors) as arrays:
        Replicas(group.current(), bucket_mb).start(dict(zip(keys, arrays, strict=True)))


def _synchronize(bucket_mb: float, averaged: Any, copied: Any) -> None:
    replicas = Replicas(group.current(), bucket_mb)
    with host_arrays(averaged) as arrays:
        replicas.average(arrays)
    with host_arrays(copied) as arrays:
        replicas.copy_from_first(arrays)


def _share(count: int, epoch: int, *options: Any) -> Any:
    sampler = DistributedSampler(range(count), *options)
    sampler.set_epoch(epoch)
    return np.fromiter(sampler, np.int64) + 1


def _plainly(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (distributed.DistError, ImportError, TypeError, ValueError) as error:
            raise PlainError(str(error)) from error

    return call


_FUNCTIONS = {name: getattr(distributed, name) for name in distributed.__all__ if name.islower()}
_FUNCTIONS |= {"start": _start, "synchronize": _synchronize, "share": _share}
EXPORTS = {name: _plainly(function) for name, function in _FUNCTIONS.items()}
