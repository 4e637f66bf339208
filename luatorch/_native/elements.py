"""The eight element types."""

from typing import Any, NamedTuple

import numpy as np


class ElementType(NamedTuple):
    code: int
    name: str
    c_name: str
    dtype: np.dtype[Any]


BYTE = ElementType(0, "Byte", "unsigned char", np.dtype(np.uint8))
CHAR = ElementType(1, "Char", "char", np.dtype(np.int8))
SHORT = ElementType(2, "Short", "short", np.dtype(np.int16))
INT = ElementType(3, "Int", "int", np.dtype(np.int32))
LONG = ElementType(4, "Long", "long", np.dtype(np.int64))
HALF = ElementType(5, "Half", "half", np.dtype(np.float16))
FLOAT = ElementType(6, "Float", "float", np.dtype(np.float32))
DOUBLE = ElementType(7, "Double", "double", np.dtype(np.float64))

INTEGERS = (BYTE, CHAR, SHORT, INT, LONG)
FLOATS = (FLOAT, DOUBLE)
NUMERIC = (*INTEGERS, *FLOATS)
ALL = (*INTEGERS, HALF, *FLOATS)

_BY_DTYPE = {element.dtype: element for element in ALL} | {np.dtype(np.bool_): BYTE}


def element_of(dtype: np.dtype[Any]) -> ElementType:
    """The element type that holds a NumPy dtype, in either byte order. Booleans are bytes."""
    try:
        return _BY_DTYPE[dtype.newbyteorder("=")]
    except (KeyError, TypeError):
        known = ", ".join(str(known) for known in _BY_DTYPE)
        raise TypeError(f"no tensor type holds NumPy's {dtype}; use one of {known}") from None
