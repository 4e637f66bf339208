"""Calls kernels by name. Their signatures come from the library (native/core/kernel.h)."""

import functools
from collections.abc import Callable
from typing import Any

from luatorch._locations import native_library
from luatorch._native import core

KernelError = core.KernelError
LIBRARY_PATH = native_library()

_COMPUTES = 0
# These touch only headers, and keep the GIL: beside a busy thread, getting it back takes 5 ms.
_BRIEF = frozenset(
    (
        *("object_new", "new_alias", "new_sized", "new_view", "retain_object", "release_object"),
        *("first_element", "is_contiguous", "storage_pin", "block_release"),
        *("door_operand", "storage_on_device", "take_device_array"),
    )
)


@functools.cache
def signature(name: str) -> tuple[str, str]:
    """A kernel's parameter codes, and the code of its result or ''."""
    parameters, _, result = core.describe(name)[0].partition(">")
    return parameters, result


@functools.cache
def written(name: str) -> tuple[int, ...]:
    """The positions of the tensors and storages that a kernel may write."""
    bits = core.describe(name)[1]
    return tuple(position for position in range(bits.bit_length()) if bits >> position & 1)


@functools.cache
def computes(name: str) -> bool:
    """Whether a kernel works on elements itself, and not only on headers or through others."""
    return core.describe(name)[2] == _COMPUTES


class _Kernels:
    """`kernels.fill(x, 1)` calls the kernel of that name. Other threads run meanwhile."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def __getattr__(self, name: str) -> Callable[..., Any]:
        kernel = core.bind(self._prefix + name, name in _BRIEF)
        setattr(self, name, kernel)
        return kernel


kernels = _Kernels("")
thnn = _Kernels("THNN.")
