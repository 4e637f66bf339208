"""Devices and memory formats."""

import enum
import functools
import re
from typing import Any

from luatorch import _device
from luatorch._device.machine import Machine

_KNOWN = ("cpu", "cuda", "mps", "xpu", "meta")


class Device:
    """A device's name. Any can be named, but tensors can only be put on "cpu" and "cuda"."""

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
    """False: luatorch computes on the CPU and on CUDA devices only."""
    return False


def _refusal(device: Any, reason: str) -> AssertionError:
    # PyTorch's builds without CUDA raise this type.
    return AssertionError(
        f"luatorch cannot use the device '{device}': {reason}. "
        "Choose the device with cuda.is_available(), or pass 'cpu'."
    )


def gpus() -> Machine:
    """Starts the back end, if it has not started."""
    if _device.started:
        return _device.started
    if (mode := _device.chosen_mode()) == "cpu":
        raise _refusal("cuda", "LUATORCH_CUDA is cpu")
    try:
        return _device.start(mode)
    except _device.UnavailableError as problem:
        raise _refusal("cuda", str(problem)) from None


def number_of(device: Any) -> int:
    """The number that a tensor's header has for it: 0 for the CPU, and GPUs from 1."""
    if device is None:
        return 0
    device = device if isinstance(device, Device) else Device(device)
    if device.type == "cpu":
        return 0
    if device.type != "cuda":
        raise _refusal(device, "it has no such back end")
    index: int | None = device.index
    if index is None:
        return gpus().current()
    if not 0 <= index < (count := gpus().count()):
        raise RuntimeError(f"invalid device ordinal {index}: there are {count}, from 0")
    return index + 1


@functools.cache
def numbered(number: int) -> Device:
    return Device("cuda", number - 1) if number else CPU


class Layout(enum.Enum):
    """Layouts and memory formats. They are accepted, and new tensors are always row-major."""

    strided = enum.auto()
    contiguous_format = enum.auto()
    preserve_format = enum.auto()
    channels_last = enum.auto()

    def __repr__(self) -> str:
        return f"torch.{self.name}"

    __str__ = __repr__
