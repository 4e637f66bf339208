"""What PyTorch code asks about any GPU. Python's tensors are on the CPU."""

from luatorch._tensor.devices import Device
from luatorch._tensor.devices import no_such_device as is_available

__all__ = ["current_accelerator", "device_count", "is_available"]


def device_count() -> int:
    return 0


def current_accelerator(check_available: bool = False) -> Device | None:
    return None
