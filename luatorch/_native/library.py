"""Calls kernels by name. Their signatures come from the library (native/core/kernel.h)."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

from luatorch._locations import native_library
from luatorch._native import arguments

_FAILED = 1
_COMPUTES = 0
_RESULT_TYPES: dict[str, Any] = {
    "d": ctypes.c_double,
    "l": ctypes.c_int64,
    "i": ctypes.c_int,
    "b": ctypes.c_bool,
    "s": ctypes.c_char_p,
    "p": ctypes.c_void_p,
}
# These touch only headers, and keep the GIL: beside a busy thread, getting it back takes 5 ms.
_BRIEF = frozenset(
    (
        *("object_new", "new_alias", "new_sized", "new_view", "retain_object", "release_object"),
        *("first_element", "is_contiguous", "storage_pin", "block_release"),
        *("door_operand", "storage_on_device", "take_device_array"),
    )
)
# Like Lua's wrappers, a kernel's is straight-line code: a loop would take longer than the call.
_WRAPPER = """
def wrapper({names}):
    result = {new_result}
    try:
        status = entry({converted})
    except FAILURES:
        raise refusal(name, codes, [{names}]) from None
    if status == {failed}:
        raise failure()
    return {returned}
"""


class KernelError(RuntimeError):
    """A kernel refused its arguments, or ran out of memory."""


class _Record(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("signature", ctypes.c_char_p),
        ("level", ctypes.c_int),
        ("entry", ctypes.c_void_p),
        ("written", ctypes.c_uint64),
        ("role", ctypes.c_int),
    )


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


@functools.cache
def written(name: str) -> tuple[int, ...]:
    """The positions of the tensors and storages that a kernel may write."""
    bits = _record(name).written
    return tuple(position for position in range(bits.bit_length()) if bits >> position & 1)


@functools.cache
def computes(name: str) -> bool:
    """Whether a kernel works on elements itself, and not only on headers or through others."""
    return bool(_record(name).role == _COMPUTES)


def _failure() -> KernelError:
    return KernelError(_library.lt_last_error().decode(errors="replace"))


def _bind(name: str) -> Callable[..., Any]:
    codes, result = signature(name)
    names = [f"a{position}" for position in range(len(codes))]
    source = _WRAPPER.format(
        names=", ".join(names),
        new_result="Result()" if result else "None",
        converted=", ".join([*map(arguments.conversion, codes, names), *["result"] * len(result)]),
        failed=_FAILED,
        returned="result[0]" if result else "None",
    )
    prototype = ctypes.PYFUNCTYPE if name in _BRIEF else ctypes.CFUNCTYPE
    scope: dict[str, Any] = arguments.HELPERS | {
        "FAILURES": arguments.FAILURES,
        "Result": _RESULT_TYPES[result] * 1 if result else None,
        "codes": codes,
        "entry": prototype(ctypes.c_int)(_record(name).entry),
        "failure": _failure,
        "name": name,
        "refusal": arguments.refusal,
    }
    exec(compile(source, f"<kernel {name}>", "exec"), scope)
    wrapper: Callable[..., Any] = scope["wrapper"]
    return wrapper


class _Kernels:
    """`kernels.fill(x, 1)` calls the kernel of that name. Other threads run meanwhile."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def __getattr__(self, name: str) -> Callable[..., Any]:
        kernel = _bind(self._prefix + name)
        setattr(self, name, kernel)
        return kernel


kernels = _Kernels("")
thnn = _Kernels("THNN.")
