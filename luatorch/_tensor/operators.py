"""Python's operators, in terms of the elementwise ops."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from luatorch._autograd.graph import record
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.elementwise import OPS, Elementwise
from luatorch._tensor.export import method
from luatorch._tensor.tensor import Tensor

_OPERANDS = (Tensor, int, float, np.ndarray, np.number, np.bool_)
_ARITHMETIC = {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "truediv": "true_divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}
_COMMUTATIVE = ("add", "mul", "and", "or", "xor")


def _operator(op: Elementwise, swap: bool = False, in_place: bool = False) -> Callable[..., Any]:
    apply = op.apply

    def call(x: Tensor, other: Any) -> Any:
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        return apply((other, x) if swap else (x, other), 1, in_place)

    return call if swap or in_place else op.straight(call)


for _symbol, _name in _ARITHMETIC.items():
    method(f"__{_symbol}__")(_operator(OPS[_name]))
    method(f"__r{_symbol}__")(_operator(OPS[_name], swap=_symbol not in _COMMUTATIVE))
    method(f"__i{_symbol}__")(_operator(OPS[_name], in_place=True))
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    method(f"__{_name}__")(_operator(OPS[_name]))
method("__neg__")(lambda x: OPS["neg"].apply((x,)))
method("__abs__")(lambda x: OPS["abs"].apply((x,)))
method("__pos__")(lambda x: x)

_subtract_from = _operator(OPS["sub"], swap=True)


@method()
def __rsub__(x: Tensor, other: Any) -> Any:
    # `1 - x` is in many gradient rules, so it has a kernel of its own.
    if type(other) not in (int, float) or x.dtype not in dtypes.NATIVE_FLOATS:
        return _subtract_from(x, other)
    out = Tensor._blank(x.dtype, x._scalar)
    kernels.scalar_sub(out, x, other)
    return record(out, "Rsub1", (x, operator.neg))


@method()
def __contains__(x: Tensor, element: Any) -> bool:
    if not isinstance(element, _OPERANDS):
        raise RuntimeError(
            f"Tensor.__contains__ only supports Tensor or scalar, but you passed in a "
            f"{type(element)}."
        )
    return bool((x == element).any())
