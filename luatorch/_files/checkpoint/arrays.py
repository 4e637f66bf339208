"""NumPy's arrays and numbers, from a pickle that is not trusted.

NumPy's own way to unpickle them trusts the file: its dtype may claim that bytes are pointers. So an
array is built here, from a plain numeric type and as many bytes as its shape needs.
"""

import math
import re
import sys
from typing import Any

import numpy as np

from luatorch._files.checkpoint.storages import Damaged, untrusted

_MOST_DIMENSIONS = 64


def _numeric_type(code: Any, *_flags: Any) -> Any:
    if not (isinstance(code, str) and re.fullmatch("b1|[iu][1248]|f[248]|c8|c16", code)):
        raise untrusted(f"make a NumPy array of the type {code!r}")
    return np.dtype(code)


def _elements(kind: Any, data: Any, count: int) -> Any:
    if not (isinstance(kind, np.dtype) and type(data) is bytes):
        raise Damaged("a NumPy array has no type or no bytes")
    if len(data) != count * kind.itemsize:
        raise Damaged(f"a NumPy array of {count} elements has {len(data)} bytes")
    return np.frombuffer(data, kind)


def _is_shape(shape: Any) -> bool:
    """The bounds keep the product of the sizes quick."""
    if type(shape) is not tuple or len(shape) > _MOST_DIMENSIONS:
        return False
    return all(type(size) is int and 0 <= size <= sys.maxsize for size in shape)


def _no_call() -> None:
    """Stands for the class ndarray, which a file names and must not call."""


def set_state(target: Any, state: Any) -> bool:
    """Completes what `NAMES` made. Returns False for anything else."""
    if isinstance(target, np.dtype):
        if state[1:5] != (target.str[0], None, None, None):
            raise untrusted("change the byte order or the fields of a NumPy type")
    elif type(target) is np.ndarray and not target.size:
        _, shape, kind, is_by_columns, data = state
        if not _is_shape(shape):
            raise Damaged("a NumPy array has no shape")
        # Unlike __setstate__, reshape refuses an empty array whose other sizes overflow.
        _elements(kind, data, math.prod(shape)).reshape(shape)
        checked: Any = 1, shape, kind, bool(is_by_columns), data
        target.__setstate__(checked)
    else:
        return False
    return True


NAMES: dict[str, Any] = {"numpy.ndarray": _no_call, "numpy.dtype": _numeric_type}
for _module in ("numpy.core.multiarray", "numpy._core.multiarray"):
    NAMES[f"{_module}._reconstruct"] = lambda *_: np.empty(0)
    NAMES[f"{_module}.scalar"] = lambda kind, data: _elements(kind, data, 1)[0]
