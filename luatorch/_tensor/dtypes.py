"""Element types as Python names them, and the rules that choose the type of a result."""

from typing import Any

import numpy as np

from luatorch._native import elements

Number = bool | int | float

# A result has the highest kind among its operands.
BOOLEAN, INTEGRAL, FLOATING = range(3)


class DType:
    """The type of a tensor's elements. There is one object for each."""

    __module__ = "luatorch"

    def __init__(self, name: str, element: elements.ElementType) -> None:
        self._name = name
        self._element = element
        self._code = element.code
        self._numpy: np.dtype[Any] = np.dtype(name)
        self._kind = {"b": BOOLEAN, "f": FLOATING}.get(self._numpy.kind, INTEGRAL)
        self._title = "Bool" if self._kind == BOOLEAN else element.name
        self.is_floating_point = self._kind == FLOATING
        self.is_complex = False
        self.is_signed = self._numpy.kind in "if"
        self.itemsize = self._numpy.itemsize

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> str:
        return self._name


boolean = DType("bool", elements.BYTE)
uint8 = DType("uint8", elements.BYTE)
int8 = DType("int8", elements.CHAR)
int16 = DType("int16", elements.SHORT)
int32 = DType("int32", elements.INT)
int64 = DType("int64", elements.LONG)
float16 = DType("float16", elements.HALF)
float32 = DType("float32", elements.FLOAT)
float64 = DType("float64", elements.DOUBLE)

BY_CODE = (uint8, int8, int16, int32, int64, float16, float32, float64)
ALL = (boolean, *BY_CODE)
NATIVE_FLOATS = (float32, float64)  # those that kernels compute in
_BY_NUMPY = {dtype._numpy: dtype for dtype in ALL}
_default = float32


def from_numpy_dtype(dtype: np.dtype[Any]) -> DType:
    try:
        return _BY_NUMPY[dtype.newbyteorder("=")]
    except (KeyError, TypeError):
        known = ", ".join(map(str, _BY_NUMPY))
        raise TypeError(
            f"can't convert np.ndarray of type {dtype}. The only supported types are: {known}."
        ) from None


def chosen(dtype: Any, otherwise: DType | None = None) -> DType:
    """A `dtype` argument, which may be None or one of Python's number types."""
    if isinstance(dtype, DType):
        return dtype
    if dtype is None:
        return otherwise or _default
    if dtype is bool or dtype is int or dtype is float:
        return _BY_NUMPY[np.dtype(dtype)]
    raise TypeError(f"argument 'dtype' must be torch.dtype, not {dtype!r}")


def get_default_dtype() -> DType:
    """The type that Python floats and the factories give."""
    return _default


def set_default_dtype(d: DType) -> None:
    """Sets the type that Python floats and the factories give. Lua's default is separate."""
    global _default
    if not chosen(d).is_floating_point:
        raise TypeError("only floating-point types are supported as the default type")
    _default = chosen(d)


def of_number(value: Number) -> DType:
    if isinstance(value, bool):
        return boolean
    return int64 if isinstance(value, int) else _default


def floating(dtype: DType) -> DType:
    """The type of a result that may have a fractional part."""
    return dtype if dtype.is_floating_point else _default


def computed_as(dtype: DType) -> DType:
    """Kernels only store halves; they compute in floats."""
    return float32 if dtype is float16 else dtype


def promote_types(type1: DType, type2: DType) -> DType:
    """The smallest type of the higher kind that holds both."""
    if type1 is type2:
        return type1
    if type1._kind != type2._kind:
        return type1 if type1._kind > type2._kind else type2
    return _BY_NUMPY[np.promote_types(type1._numpy, type2._numpy)]


def result_type(*operands: Any) -> DType:
    """The type of an arithmetic result.

    Tensors with dimensions decide; 0-d tensors, and after them numbers, only raise the kind.
    """
    tiers: list[DType | None] = [None, None, None]
    for operand in operands:
        if isinstance(operand, Number):
            tier, dtype = 2, of_number(operand)
        else:
            tier, dtype = int(operand._scalar), operand.dtype
        tiers[tier] = promote_types(tiers[tier] or dtype, dtype)
    return max(filter(None, tiers), key=lambda dtype: dtype._kind)


def can_cast(from_: DType, to: DType) -> bool:
    """Whether a result of the first type may be written into a tensor of the second."""
    return from_._kind <= to._kind


class finfo:
    """The limits of a floating-point type."""

    def __init__(self, type: DType | None = None) -> None:
        dtype = chosen(type)
        if not dtype.is_floating_point:
            raise TypeError(f"finfo() requires a floating point input type. Use iinfo for {dtype}")
        limits = np.finfo(dtype._numpy)
        self.bits, self.dtype, self.eps = limits.bits, dtype._name, float(limits.eps)
        self.min, self.max = float(limits.min), float(limits.max)
        self.tiny = self.smallest_normal = float(limits.tiny)
        self.resolution = 10.0**-limits.precision


class iinfo:
    """The limits of an integer type."""

    def __init__(self, type: DType) -> None:
        dtype = chosen(type)
        if dtype._kind != INTEGRAL:
            raise TypeError(f"iinfo() requires an integer input type, got {dtype}")
        limits = np.iinfo(dtype._numpy)
        self.bits, self.dtype = limits.bits, dtype._name
        self.min, self.max = limits.min, limits.max
