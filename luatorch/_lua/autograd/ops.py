"""Torch7's meaning of each differentiable op, in terms of the Python ops.

A function gets the parameters of the op's declaration in order, without its results, and with
every index counted from 0. For most ops it is Python's method of that name, and needs no line here.
"""

import functools
import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any

from luatorch._lua.errors import PlainError
from luatorch._ops import elementwise as declared
from luatorch._ops.declare import Op, Python
from luatorch._ops.gradients import flat
from luatorch._tensor import Tensor, joining
from luatorch._tensor.elementwise import OPS, Elementwise


def describe(x: Tensor) -> str:
    return "[" + " x ".join(map(str, x._shape)) + "]"


def paired(x: Tensor, other: Any) -> Any:
    """Torch7 pairs elements whatever the shapes. One element stands for a number."""
    if not isinstance(other, Tensor) or other._shape == x._shape:
        return other
    if other.numel() not in (x.numel(), 1):
        raise PlainError(
            f"inconsistent tensor size, expected {describe(x)} and {describe(other)} to have the "
            "same number of elements"
        )
    return other.reshape(x._shape if other.numel() == x.numel() else ())


def aligned(operands: Sequence[Any]) -> list[Any]:
    lead = max((v for v in operands if isinstance(v, Tensor)), key=lambda x: x.numel() != 1)
    return [paired(lead, value) for value in operands]


def _elementwise(op: Elementwise) -> Callable[..., Tensor]:
    def apply(*arguments: Any) -> Tensor:
        if op.scaled and len(arguments) > op.arity:
            x, scale, *others = arguments
            return op.apply(aligned([x, *others]), scale)
        return op.apply(aligned(arguments))

    return apply


def _elementwise_ops() -> dict[str, Callable[..., Any]]:
    chosen = {name: OPS[op.python.names[0]] for name, op in declared.ops.items() if op.python}
    chosen["round"] = Elementwise(declared.ops["round"], Python("round", flat))
    renamed = {
        "cmax": "maximum",
        "cmin": "minimum",
        "cmod": "fmod",
        "cpow": "pow",
        "cremainder": "remainder",
    }
    chosen |= {name: OPS[python] for name, python in renamed.items()}
    # `mul` is `cmul` with a number.
    chosen |= {n[1:]: op for n, op in chosen.items() if n[0] == "c" and n[1:] in declared.ops}
    return {name: _elementwise(op) for name, op in chosen.items()}


def from_zero(index: Tensor) -> Tensor:
    if index.numel() and index.min() < 1:
        raise PlainError(f"index out of range: {index.min().item()}, where indices count from 1")
    return index - 1


def _within(x: Tensor, d: int, first: int, count: int = 1) -> int:
    if count < 1 or not 0 <= first <= x.size(d) - count:
        raise PlainError(
            f"out of range: {count} elements from index {first + 1} in dimension {d + 1} of size "
            f"{x.size(d)}"
        )
    return first


def _counted(x: Tensor, d: int, index: Any) -> int:
    """An index from 1, or from the end if it is negative."""
    return _within(x, d, int(index) + x.size(d) if index < 0 else int(index) - 1)


def part(x: Tensor, keys: Sequence[Any]) -> Tensor:
    """`x[{...}]`: each key is an index, or a list of no, one or two bounds."""
    if len(keys) > x.ndim:
        raise PlainError(f"too many indices: {len(keys)} for a {x.ndim}D tensor")
    for d, key in reversed(list(enumerate(keys))):
        if isinstance(key, int | float):
            x = x.select(d, _counted(x, d, key))
        elif bounds := [_counted(x, d, index) for index in key]:
            count = bounds[-1] - bounds[0] + 1
            x = x.narrow(d, _within(x, d, bounds[0], count), count)
    return x


def _spread(name: str) -> Callable[..., Any]:
    def spread(x: Tensor, *arguments: Any) -> Any:
        *dim, biased = arguments
        return getattr(x, name)(dim or None, not biased, keepdim=bool(dim))

    return spread


def _accumulation(name: str) -> Callable[..., Any]:
    def accumulate(*arguments: Any) -> Any:
        *beta, x, alpha, a, b = arguments
        return getattr(x, name)(a, b, beta=beta[0] if beta else 1, alpha=alpha)

    return accumulate


def _cat(*arguments: Any) -> Tensor:
    *parts, d = arguments
    parts = [x for x in (parts[0] if len(parts) == 1 else parts) if x.numel()]
    d = -1 if d is None else d
    count = max(d + 1, *[x.ndim for x in parts])
    return joining.cat([x.reshape(*x._shape, *[1] * (count - x.ndim)) for x in parts], d)


def mask_for(x: Tensor, mask: Tensor) -> Tensor:
    fitted: Tensor = paired(x, mask)
    return fitted.bool()


def _pairing(name: str) -> Callable[..., Any]:
    return lambda x, y, *others: getattr(x, name)(paired(x, y), *others)


_OTHER_NAMES = {"index": "index_select", "maskedCopy": "masked_scatter", "repeatTensor": "repeat"}
# The ops whose arguments or meaning differ from Python's.
_TRANSLATED: dict[str, Callable[..., Any]] = {
    **_elementwise_ops(),
    **{name: _spread(name) for name in ("var", "std")},
    **{name: _accumulation(name) for name in ("addmm", "addmv", "addr", "addbmm", "baddbmm")},
    **{name.rstrip("_"): _pairing(name) for name in ("copy_", "cross", "dist", "lerp")},
    "cat": _cat,
    "chunk": lambda _, x, count, d: list(x.chunk(count, d)),
    "dot": lambda x, y: x.reshape(-1).dot(y.reshape(-1)),
    "narrow": lambda x, d, first, count: x.narrow(d, _within(x, d, first, count), count),
    "permute": lambda x, order: x.permute([d - 1 for d in order]),
    "select": lambda x, d, index: x.select(d, _within(x, d, index)),
    "split": lambda _, x, size, d: list(x.split(size, d)),
    "sub": lambda x, bounds: part(x, [bounds[i : i + 2] for i in range(0, len(bounds), 2)]),
}


def implementation(op: Op, changes_receiver: bool, has_dim: bool) -> Callable[..., Any]:
    if op.name in _TRANSLATED:
        return _TRANSLATED[op.name]
    name = _OTHER_NAMES.get(op.name) or re.sub("(?=[A-Z])", "_", op.name).lower()
    method: Callable[..., Any] = getattr(Tensor, f"{name}_" if changes_receiver else name)
    keeps_dim = has_dim and "keepdim" in inspect.signature(method).parameters
    return functools.partial(method, keepdim=True) if keeps_dim else method
