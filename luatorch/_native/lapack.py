"""Calls the LAPACK of the bundled OpenBLAS, through its C interface, on column-major arrays."""

import ctypes
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._native.library import kernels

_COLUMN_MAJOR = 102
_OUT_OF_MEMORY = -1010
_LARGEST_SIZE = 2**31 - 1


def _symbol(name: str, result: Any) -> Any:
    return ctypes.CFUNCTYPE(result)(kernels.blas_symbol(f"scipy_LAPACKE_{name}".encode()))


@functools.cache
def _routine(name: str) -> Any:
    # NaN goes through the computation, as in Torch7, and is not taken for an illegal argument.
    _symbol("set_nancheck", None)(0)
    return _symbol(name, ctypes.c_int)


def _c_values(argument: Any, real: Any) -> list[Any]:
    if isinstance(argument, np.ndarray):
        assert argument.flags.f_contiguous
        if argument.size > _LARGEST_SIZE:
            raise ValueError(f"LAPACK takes at most {_LARGEST_SIZE} elements, got {argument.size}")
        leading = [ctypes.c_int(len(argument))] if argument.ndim == 2 else []
        return [ctypes.c_void_p(argument.ctypes.data), *leading]
    if isinstance(argument, str):
        return [ctypes.c_char(argument.encode())]
    return [real(argument) if isinstance(argument, float) else ctypes.c_int(argument)]


def call(name: str, *arguments: str | float | NDArray[Any]) -> int:
    """Runs a routine in the precision of its first array, and returns its `info`, 0 or above.

    A matrix stands for two of the routine's arguments: its address and its leading dimension.
    """
    first = next(argument for argument in arguments if isinstance(argument, np.ndarray))
    prefix, real = ("s", ctypes.c_float) if first.dtype == np.float32 else ("d", ctypes.c_double)
    values = [value for argument in arguments for value in _c_values(argument, real)]
    info: int = _routine(prefix + name)(_COLUMN_MAJOR, *values)
    if info == _OUT_OF_MEMORY:
        raise MemoryError(f"not enough memory for the workspace of {name}")
    if info < 0:
        raise ValueError(f"Lapack Error in {name} : Illegal Argument {-info - 1}")
    return info
