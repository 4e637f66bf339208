"""How Python's values become a kernel's arguments, by the codes of native/core/kernel.h.

ctypes' own conversions will not do: they are slow, take any integer or string for an address, and
drop the high bits of a large integer.
"""

import ctypes
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

pointer: Callable[[int | None], Any] = ctypes.c_void_p.from_param


class Borrowed:
    """A native object that somebody else holds, as an argument."""

    __slots__ = ("_as_parameter_",)

    def __init__(self, address: int) -> None:
        self._as_parameter_ = pointer(address)


def _overflow() -> NoReturn:
    raise OverflowError


def _counted(*numbers: int) -> bytes:
    return struct.pack(f"{len(numbers) + 1}q", len(numbers), *numbers)


# For each code: what it takes, and the expression that converts it.
_CONVERSIONS = {
    "T": ("a tensor", "{0}._as_parameter_"),
    "O": ("a tensor or None", "None if {0} is None else {0}._as_parameter_"),
    "S": ("a storage", "{0}._as_parameter_"),
    "Q": ("a storage or None", "None if {0} is None else {0}._as_parameter_"),
    "G": ("a Generator", "{0}._as_parameter_"),
    "Z": ("integers of at most 64 bits", "sizes(*{0})"),
    "L": ("a list of tensors", "counted(*[tensor._address for tensor in {0}])"),
    "d": ("a number that a double holds", "double({0})"),
    "l": ("an integer of at most 64 bits", "long({0}) if -(2**63) <= {0} < 2**63 else overflow()"),
    "i": ("an integer of at most 32 bits", "int({0}) if -(2**31) <= {0} < 2**31 else overflow()"),
    "b": ("a bool", "boolean({0})"),
    "s": ("bytes", "string({0})"),
    "p": ("an address", "pointer({0})"),
}
# What those expressions use.
HELPERS: dict[str, Any] = {
    "boolean": ctypes.c_bool.from_param,
    "counted": _counted,
    "double": ctypes.c_double.from_param,
    "int": ctypes.c_int.from_param,
    "long": ctypes.c_int64.from_param,
    "overflow": _overflow,
    "pointer": pointer,
    "sizes": functools.lru_cache(maxsize=4096)(_counted),
    "string": ctypes.c_char_p.from_param,
}
FAILURES = (AttributeError, OverflowError, TypeError, struct.error)


def conversion(code: str, name: str) -> str:
    """An expression for the C value of the variable `name`."""
    return _CONVERSIONS[code][1].format(name)


def refusal(kernel: str, codes: str, values: Sequence[Any]) -> Exception:
    """The error for the first value that cannot be converted."""
    for code, value in zip(codes, values, strict=True):
        try:
            eval(conversion(code, "value"), HELPERS | {"value": value})
        except FAILURES:
            expected = f"{kernel}(): expected {_CONVERSIONS[code][0]}"
            if code in "dli" and isinstance(value, int):
                return ValueError(f"{expected}, but got one of {value.bit_length() + 1} bits")
            return TypeError(
                f"{expected}, but got {value if code == 'Z' else type(value).__name__}"
            )
    return TypeError(f"{kernel}(): its arguments cannot be converted")
