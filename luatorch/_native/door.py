"""Python's side of the door that every kernel call passes; native/core/door.h is the other.

Functions that the door calls get a kernel's arguments in the order of its signature: an `Operand`
for a tensor or a storage, a tuple for a list, and an address for a generator. They may call
kernels, unobserved, but never Lua, which may be in the middle of compiled code. An exception
becomes the kernel's error.
"""

import contextlib
import ctypes
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from luatorch._native.library import kernels


class Operand(NamedTuple):
    """A tensor's header at one moment. Kernels take it as an argument until the call ends."""

    address: int
    type: int
    device: int
    storage: int  # its address, or 0
    memory: Any  # on a device, the back end's object that holds the elements; otherwise None
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int

    @property
    def _address(self) -> int:
        return self.address


class Observer(Protocol):
    def __call__(self, name: str, arguments: tuple[Any, ...], finished: bool, result: Any) -> None:
        """Is called before a kernel runs, and again, `finished`, if it has succeeded."""


kernels.door_set_operand_class(id(Operand))
_back_ends: list[object] = []


def operand(address: int) -> Operand:
    """The present state of the tensor or storage at that address."""
    reference = ctypes.cast(kernels.door_operand(address), ctypes.py_object)
    described: Operand = reference.value
    ctypes.pythonapi.Py_DecRef(reference)
    return described


def serve_devices(by_name: Mapping[str, Callable[..., Any]]) -> None:
    """From now on, a call with an operand on a device is `by_name[name](*arguments)`."""
    _back_ends.append(by_name)  # another thread may still be inside an earlier one
    kernels.door_serve_devices(id(by_name))


@contextlib.contextmanager
def observing(observer: Observer) -> Iterator[None]:
    """Shows this thread's kernel calls to `observer`, but not the calls that those make."""
    previous = kernels.door_observe(id(observer))
    try:
        yield
    finally:
        kernels.door_observe(previous)
