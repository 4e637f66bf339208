"""GPUs, under the names of `torch.cuda`. Devices count from 0."""

import contextlib
from collections.abc import Iterator
from typing import Any

from luatorch import _device
from luatorch._tensor import factories as _factories
from luatorch._tensor.devices import Device as _Device
from luatorch._tensor.devices import gpus as _gpus
from luatorch._tensor.devices import number_of as _number_of

__all__ = [
    "current_device",
    "device",
    "device_count",
    "empty_cache",
    "get_device_capability",
    "get_device_name",
    "host_fallbacks",
    "is_available",
    "manual_seed",
    "manual_seed_all",
    "mem_get_info",
    "set_device",
    "synchronize",
]
globals().update(_factories.CUDA_TYPES)


def _gpu(device: Any) -> int:
    if device is not None and _Device(device).type != "cuda":
        raise ValueError(f"Expected a cuda device, but got: {device}")
    return _number_of("cuda" if device is None else device)


def is_available() -> bool:
    """Whether there is a GPU, or with LUATORCH_CUDA=simulate a simulated one."""
    return device_count() > 0


def device_count() -> int:
    try:
        mode = _device.chosen_mode()
        return 0 if mode == "cpu" else _device.start(mode).count()
    except _device.UnavailableError:
        return 0


def current_device() -> int:
    """Where this thread's "cuda" is. At first, MPI's ranks on one machine each have their own."""
    return _gpus().current() - 1


def set_device(device: Any) -> None:
    _gpus().select(_gpu(device))


@contextlib.contextmanager
def device(device: Any) -> Iterator[None]:
    """Makes a GPU the current one for a block."""
    before = current_device()
    set_device(device)
    try:
        yield
    finally:
        set_device(before)


def get_device_name(device: Any = None) -> str:
    return str(_gpus().properties(_gpu(device))["name"])


def get_device_capability(device: Any = None) -> tuple[int, int]:
    properties = _gpus().properties(_gpu(device))
    return properties["major"], properties["minor"]


def mem_get_info(device: Any = None) -> tuple[int, int]:
    """Free and total bytes."""
    return _gpus().memory(_gpu(device))


def synchronize(device: Any = None) -> None:
    """Waits for the work given so far, and raises the error of any index that was out of range."""
    _gpus().synchronize(_gpu(device))


def empty_cache() -> None:
    """Gives the driver back the memory that no tensor uses."""
    if _device.started:
        _device.started.empty_cache()


def host_fallbacks() -> dict[str, int]:
    """For each op that has run on host copies, how often it has."""
    return dict(_device.host_fallbacks)


def manual_seed(seed: int) -> None:
    """Does nothing: `luatorch.manual_seed` seeds what is drawn on GPUs too."""


manual_seed_all = manual_seed
