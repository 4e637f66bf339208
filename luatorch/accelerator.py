"""What PyTorch code asks about any kind of GPU. CUDA is the only kind here."""

from luatorch._tensor.devices import Device
from luatorch.cuda import device_count, is_available

__all__ = ["current_accelerator", "device_count", "is_available"]


def current_accelerator(check_available: bool = False) -> Device | None:
    return Device("cuda") if is_available() else None
