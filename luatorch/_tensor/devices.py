"""Devices and memory formats. Every tensor is on the CPU."""

import enum
import re
from typing import Any, NoReturn

_KNOWN = ("cpu", "cuda", "mps", "xpu", "meta")


class Device:
    """A device's name. Any can be named, but tensors can only be put on "cpu"."""

    __module__ = "luatorch"
    __qualname__ = "device"

    def __init__(self, type: "str | int | Device", index: int | None = None) -> None:
        name = f"cuda:{type}" if isinstance(type, int) else str(type)
        match = re.fullmatch(r"([a-z]+)(?::(\d+))?", name)
        if not match or match[1] not in _KNOWN:
            raise RuntimeError(
                f"Expected one of {', '.join(_KNOWN)} device type at start of device string: {name}"
            )
        self.type: str = match[1]
        self.index: int | None = int(match[2]) if match[2] else index

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))


CPU = Device("cpu")


def no_such_device() -> bool:
    """False: luatorch computes on the CPU only."""
    return False


def refuse(device: Any = "cuda") -> NoReturn:
    # PyTorch's builds without CUDA raise this type.
    raise AssertionError(
        f"luatorch computes on the CPU only, so it cannot use the device '{device}'. "
        "Choose the device with cuda.is_available(), or pass 'cpu'."
    )


def require_cpu(device: Any) -> None:
    if device is not None and Device(device).type != "cpu":
        refuse(device)


class Layout(enum.Enum):
    """Layouts and memory formats. They are accepted, and new tensors are always row-major."""

    strided = enum.auto()
    contiguous_format = enum.auto()
    preserve_format = enum.auto()
    channels_last = enum.auto()

    def __repr__(self) -> str:
        return f"torch.{self.name}"

    __str__ = __repr__
