"""What PyTorch code asks about CUDA. luatorch computes on the CPU only."""

from typing import Any, NoReturn

from luatorch._tensor.devices import refuse as _refuse

__all__ = [
    "current_device",
    "device_count",
    "empty_cache",
    "get_device_name",
    "is_available",
    "manual_seed",
    "manual_seed_all",
    "set_device",
    "synchronize",
]


def is_available() -> bool:
    return False


def device_count() -> int:
    return 0


def manual_seed(seed: int) -> None:
    """Does nothing, as in PyTorch without a GPU."""


def empty_cache() -> None:
    """Does nothing, as in PyTorch without a GPU."""


def _needs_device(*arguments: Any) -> NoReturn:
    """Raises an error that says why there is no such device."""
    _refuse()


manual_seed_all = manual_seed
current_device = get_device_name = set_device = synchronize = _needs_device
