"""What the kernels of the tensor library compute, as nodes.

A translation has the parameters of its kernel, after the builder. A tensor that the kernel reads is
a node, and one that it writes a `Result`. It returns a node for each of the latter, or None for one
that stays as it is. The node may have any shape with that many elements.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from luatorch._convert.graph.builder import BOOL, COMPARISONS, LONG, Builder, inserted, replaced
from luatorch._convert.graph.nodes import Node
from luatorch._convert.graph.sizes import Shape, Size, across, product, varies


class Untraceable(Exception):
    """A layer does something that no node expresses. The text continues its name."""


@dataclass(frozen=True)
class Result:
    shape: Shape
    dtype: np.dtype[Any]
    before: Callable[[], Node]  # what it held


Translation = Callable[..., Any]

_UNARY = """neg abs sign exp log log1p sqrt rsqrt reciprocal floor ceil trunc frac sin cos tan asin
    acos atan sinh cosh tanh sigmoid"""
_BINARY = {name: name for name in ("mul", "div", "pow", "fmod", "remainder", "atan2", *COMPARISONS)}
_BINARY |= {"larger": "maximum", "smaller": "minimum"}
ELEMENTWISE = frozenset(
    (*_UNARY.split(), *_BINARY, *(f"{name}_scalar" for name in _BINARY), "add", "sub", "clamp")
)


def _number(value: Any, like: Node) -> Any:
    """A kernel converts a number to its tensor's type."""
    is_whole = not varies(value) and abs(value) < 2**31 and float(value).is_integer()
    return across(int, value) if is_whole or like.dtype.kind != "f" else value


def _paired(b: Builder, op: str, x: Node, y: Any) -> Node:
    """Kernels pair elements by their order, whatever the shapes."""
    y = b.reshape(y, x.shape) if isinstance(y, Node) else _number(y, x)
    if op == "div" and x.dtype.kind != "f":
        return b.cast(b.op("trunc", b.each(op, b.cast(x, np.float64), y)), x.dtype)
    if op == "div" and b.made_by(x, "sum") and y == x.arguments[0].shape[x.options["dim"]]:
        return b.op("mean", *x.arguments, shape=x.shape, **x.options)
    if op in ("maximum", "minimum") and not isinstance(y, Node):
        return b.op("clamp", x, **{"min" if op == "maximum" else "max": y})
    return b.each(op, x, y)


def _binary(op: str) -> Translation:
    return lambda b, out, x, y: _paired(b, op, x, y)


def _sum_of(b: Builder, x: Node, scale: Any, y: Node) -> Node:
    if not varies(scale) and scale < 0:
        return _paired(b, "sub", x, _paired(b, "mul", y, -scale))
    return _paired(b, "add", x, _paired(b, "mul", y, scale))


def _add_scalar(b: Builder, x: Node, term: Any) -> Node:
    is_negative = not varies(term) and term < 0
    return _paired(b, "sub", x, -term) if is_negative else _paired(b, "add", x, term)


def _combined(op: str) -> Translation:
    return lambda b, out, x, scale, y, z: _sum_of(
        b, x, scale, _paired(b, op, b.reshape(y, x.shape), z)
    )


def _product(b: Builder, out: Result, x: Node, y: Node) -> Node:
    if x.rank == y.rank == 1:
        return b.each("mul", b.reshape(x, (*x.shape, 1)), y)
    if x.op == "full" and x.arguments[0] == 0:
        return b.full((*x.shape[:-1], *y.shape[x.rank - 1 :]), 0, x.dtype)
    return b.op("matmul", x, y, shape=(*x.shape[:-1], *y.shape[x.rank - 1 :]))


def _add_product(
    b: Builder, out: Result, beta: Any, term: Node, alpha: Any, x: Node, y: Node
) -> Node:
    value = _product(b, out, x, y)
    if value.rank > len(out.shape):
        value = b.op("sum", value, shape=out.shape, dim=0, keepdim=False)
    if beta == 0:
        return _paired(b, "mul", value, alpha)
    if value.op == "full":
        return _paired(b, "mul", term, beta)
    return _sum_of(b, _paired(b, "mul", term, beta), alpha, value)


def _reduction(op: str) -> Translation:
    return lambda b, out, x, d, **more: b.op(op, x, shape=out.shape, **more, dim=d, keepdim=True)


def _variance(b: Builder, out: Result, x: Node, d: int, biased: bool, root: bool) -> Node:
    return _reduction("std" if root else "var")(b, out, x, d, unbiased=not biased)  # type: ignore[no-any-return]


def _ranked(
    b: Builder, op: str, out: Result, x: Node, base: int, *more: Any, **options: Any
) -> Any:
    values, indices = b.several(op, [(out.shape, x.dtype), (out.shape, LONG)], x, *more, **options)
    return values, b.each("add", indices, base)


def _extreme(op: str) -> Translation:
    return lambda b, out, _, x, d, base: _ranked(b, op, out, x, base, dim=d, keepdim=True)


def from_zero(b: Builder, indices: Node, base: int = 1) -> Node:
    if b.made_by(indices, "add") and indices.dtype == LONG and indices.arguments[1] == base:
        return indices.arguments[0]  # type: ignore[no-any-return]
    return b.each("sub", b.cast(indices, LONG), base)


def _positions(b: Builder, indices: Node, base: int) -> Node:
    return b.reshape(from_zero(b, indices, base), (product(indices.shape),))


def _write_slices(op: str) -> Translation:
    def translate(b: Builder, x: Result, d: int, indices: Node, source: Any, base: int) -> Node:
        shape = replaced(x.shape, d, product(indices.shape))
        is_tensor = isinstance(source, Node)
        source = b.reshape(source, shape) if is_tensor else b.full(shape, source, x.dtype)
        return b.op(op, x.before(), d, _positions(b, indices, base), source)

    return translate


def _write_elements(op: str) -> Translation:
    def translate(b: Builder, x: Result, d: int, indices: Node, source: Any, base: int) -> Node:
        if isinstance(source, Node):
            source = b.index(source, [slice(0, size) for size in indices.shape])
        else:
            source = b.full(indices.shape, source, x.dtype)
        return b.op(op, x.before(), d, from_zero(b, indices, base), source)

    return translate


def _mask(b: Builder, flags: Node, shape: Shape) -> Node:
    return b.reshape(b.cast(flags, BOOL), shape)


def _repeat(b: Builder, out: Result, x: Node, times: tuple[Size, ...]) -> Node:
    return b.op(
        "repeat", b.reshape(x, (1,) * (len(times) - x.rank) + x.shape), times, shape=out.shape
    )


def _cat(b: Builder, out: Result, parts: tuple[Node | None, ...], d: int) -> Node:
    rank = len(out.shape)
    padded = [b.reshape(x, x.shape + (1,) * (rank - x.rank)) for x in parts if x]
    return b.cat(padded, d if d >= 0 else rank - 1)


def _round(b: Builder, out: Result, x: Node) -> Node:
    """Halves go away from zero."""
    return b.each("mul", b.op("sign", x), b.op("floor", b.each("add", b.op("abs", x), 0.5)))


def _renorm(b: Builder, out: Result, x: Node, p: float, d: int, most: float) -> Node:
    rows = b.transpose(x, 0, d)
    rows = b.reshape(rows, (x.shape[d], product(rows.shape[1:])))
    norms = b.op("norm", rows, shape=(x.shape[d], 1), p=p, dim=1, keepdim=True)
    scales = b.each("div", most, b.each("add", norms, 1e-7))
    scales = b.each("where", b.each("gt", norms, most), scales, 1.0, dtype=x.dtype)
    return b.each("mul", x, b.reshape(scales, inserted((1,) * (x.rank - 1), d, x.shape[d])))


def _triangle(upper: bool, b: Builder, out: Result, x: Node, diagonal: int) -> Node:
    return b.op("triu" if upper else "tril", x, diagonal)


TRANSLATIONS: dict[str, Translation] = {
    **{name: (lambda b, out, x, name=name: b.op(name, x)) for name in _UNARY.split()},
    **{name + tail: _binary(op) for name, op in _BINARY.items() for tail in ("", "_scalar")},
    **dict.fromkeys(("copy", "assign"), lambda b, out, x: x),
    "reshape": lambda b, out, x, sizes: x,
    "fill": lambda b, out, value: b.full(out.shape, value, out.dtype),
    "filled": lambda b, out, sizes, value: b.full(out.shape, value, out.dtype),
    "add": lambda b, out, x, scale, y: _sum_of(b, x, scale, y),
    "sub": lambda b, out, x, scale, y: _sum_of(b, x, 0 - scale, y),
    "add_scalar": lambda b, out, x, term: _add_scalar(b, x, term),
    "sub_scalar": lambda b, out, x, term: _add_scalar(b, x, 0 - term),
    "scalar_sub": lambda b, out, x, first: b.each("sub", _number(first, x), x),
    "scalar_pow": lambda b, out, x, base: b.each("pow", _number(base, x), x),
    "addcmul": _combined("mul"),
    "addcdiv": _combined("div"),
    "lerp": lambda b, out, x, y, share: _sum_of(b, x, share, _paired(b, "sub", y, x)),
    "clamp": lambda b, out, x, low, high: b.op(
        "clamp", x, min=_number(low, x), max=_number(high, x)
    ),
    "round": _round,
    **dict.fromkeys(("mm", "mv", "ger", "bmm"), _product),
    **dict.fromkeys(("addmm", "addmv", "addr", "baddbmm", "addbmm"), _add_product),
    **{name: _reduction(name) for name in ("sum", "mean", "prod")},
    "variance": _variance,
    "norm": lambda b, out, x, p, d: _reduction("norm")(b, out, x, d, p=_number(p, x)),
    "renorm": _renorm,
    "cumsum": lambda b, out, x, d: b.op("cumsum", x, dim=d),
    "cumprod": lambda b, out, x, d: b.op("cumprod", x, dim=d),
    "max": _extreme("max"),
    "min": _extreme("min"),
    "sort": lambda b, out, _, x, d, down, base: _ranked(
        b, "sort", out, x, base, dim=d, descending=down
    ),
    "topk": lambda b, out, _, x, k, d, top, base: _ranked(
        b, "topk", out, x, base, k, dim=d, largest=top
    ),
    "index_select": lambda b, out, x, d, at, base: b.op(
        "index_select", x, d, _positions(b, at, base), shape=out.shape
    ),
    "gather": lambda b, out, x, d, at, base: b.op(
        "gather", x, d, from_zero(b, at, base), shape=out.shape
    ),
    **dict.fromkeys(("index_copy", "index_fill"), _write_slices("index_copy")),
    "index_add": _write_slices("index_add"),
    **dict.fromkeys(("scatter", "scatter_fill"), _write_elements("scatter")),
    "scatter_add": _write_elements("scatter_add"),
    "masked_fill": lambda b, x, flags, value: b.op(
        "masked_fill", x.before(), _mask(b, flags, x.shape), value
    ),
    "masked_select": lambda b, out, x, flags: b.op(
        "masked_select", x, _mask(b, flags, x.shape), shape=out.shape
    ),
    "repeat": _repeat,
    "cat": _cat,
    "cat_pair": lambda b, out, x, y, d: _cat(b, out, (x, y), d),
    "triu": functools.partial(_triangle, True),
    "tril": functools.partial(_triangle, False),
}
