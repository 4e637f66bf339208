"""Calls kernels by name. Their signatures come from the library (native/core/kernel.h)."""

import ctypes
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

from luatorch._files import native_library

_FAILED = 1


class KernelError(RuntimeError):
    """A kernel refused its arguments, or ran out of memory."""


class _Record(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("signature", ctypes.c_char_p),
        ("level", ctypes.c_int),
        ("entry", ctypes.c_void_p),
    )


@functools.lru_cache(maxsize=4096)
def _packed(*numbers: int) -> bytes:
    return struct.pack(f"{len(numbers) + 1}q", len(numbers), *numbers)


class _Integers(ctypes.c_void_p):
    """A sequence of integers, passed as its length and then its values."""

    @staticmethod
    def from_param(values: Sequence[int]) -> Any:
        return _packed(*values)


class _Tensors(ctypes.c_void_p):
    """The same for the addresses of tensors, which are not worth caching."""

    @staticmethod
    def from_param(tensors: Sequence[Any]) -> Any:
        return _packed.__wrapped__(*[tensor._address for tensor in tensors])


_C_TYPES: dict[str, Any] = {
    **dict.fromkeys("TOSQGp", ctypes.c_void_p),
    "Z": _Integers,
    "L": _Tensors,
    "d": ctypes.c_double,
    "l": ctypes.c_int64,
    "i": ctypes.c_int,
    "b": ctypes.c_bool,
    "s": ctypes.c_char_p,
}

LIBRARY_PATH = native_library()
_library = ctypes.CDLL(LIBRARY_PATH)
_library.lt_find_kernel.restype = ctypes.POINTER(_Record)
_library.lt_last_error.restype = ctypes.c_char_p


def _record(name: str) -> Any:
    found = _library.lt_find_kernel(name.encode())
    if not found:
        raise AttributeError(f"there is no kernel named {name}")
    return found.contents


@functools.cache
def signature(name: str) -> tuple[str, str]:
    """A kernel's parameter codes, and the code of its result or ''."""
    parameters, _, result = _record(name).signature.decode().partition(">")
    return parameters, result


def _failure() -> KernelError:
    return KernelError(_library.lt_last_error().decode(errors="replace"))


def _bind(name: str) -> Callable[..., Any]:
    parameters, result = signature(name)
    types = [_C_TYPES[code] for code in parameters] + [ctypes.c_void_p] * len(result)
    entry = ctypes.CFUNCTYPE(ctypes.c_int, *types)(_record(name).entry)

    def procedure(*arguments: Any) -> None:
        if entry(*arguments) == _FAILED:
            raise _failure()

    def function(*arguments: Any) -> Any:
        value = _C_TYPES[result]()
        if entry(*arguments, ctypes.byref(value)) == _FAILED:
            raise _failure()
        return value.value

    return function if result else procedure


class _Kernels:
    """`kernels.fill(x, 1)` calls the kernel of that name, with the GIL released."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def __getattr__(self, name: str) -> Callable[..., Any]:
        kernel = _bind(self._prefix + name)
        setattr(self, name, kernel)
        return kernel


kernels = _Kernels("")
thnn = _Kernels("THNN.")
