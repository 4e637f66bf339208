"""Activations, arithmetic and reductions, in ONNX's operators."""

import math
from typing import Any

import numpy as np

from luatorch._convert.graph.nodes import Node, nodes_in
from luatorch._convert.graph.sizes import varies
from luatorch._convert.onnx.draft import Draft, Translation, fixed, type_code

_ALIKE = """Neg Abs Sign Exp Log Sqrt Reciprocal Floor Ceil Sin Cos Tan Asin Acos Atan Sinh Cosh
    Tanh Sigmoid Relu Softsign"""
_BINARY = {"add": "Add", "sub": "Sub", "mul": "Mul", "div": "Div", "pow": "Pow", "floordiv": "Div"}
_BINARY |= {"maximum": "Max", "minimum": "Min", "eq": "Equal", "matmul": "MatMul"}
_BINARY |= {"lt": "Less", "le": "LessOrEqual", "gt": "Greater", "ge": "GreaterOrEqual"}


def _binary(g: Draft, kind: str, node: Node, *operands: Any, **attributes: Any) -> str:
    tensor = next((x for x in nodes_in(list(operands)) if not x.is_size), None)
    if tensor:
        return g.op(kind, *(g.scalar(x, tensor.dtype) for x in operands), **attributes)
    if _is_real(node):
        real = [
            g.op("Cast", x, to=type_code(np.float32)) if isinstance(x, Node) else x
            for x in operands
        ]
        return g.op(kind, *real)
    return g.op(kind, *([x] if isinstance(x, int) else x for x in operands))


def _is_real(size: Any) -> bool:
    """Whether a formula over sizes has fractions."""
    if not isinstance(size, Node):
        return isinstance(size, float)
    return size.op == "div" or (size.op != "size" and any(map(_is_real, size.arguments)))


def _power(g: Draft, node: Node, x: Any, exponent: Any) -> str:
    return g.op("Mul", x, x) if exponent == 2 else _binary(g, "Pow", node, x, exponent)


def _trunc(g: Draft, node: Node, x: Node) -> str:
    return g.op("Mul", g.op("Sign", x), g.op("Floor", g.op("Abs", x)))


def _remainder(g: Draft, node: Node, x: Node, y: Any) -> str:
    if x.dtype.kind != "f":
        return _binary(g, "Mod", node, x, y)
    times = g.op("Floor", _binary(g, "Div", node, x, y))
    return g.op("Sub", x, g.op("Mul", times, g.scalar(y, x.dtype)))


def _atan2(g: Draft, node: Node, y: Node, x: Node) -> str:
    turn = g.op("Where", g.op("Less", y, 0), -math.pi, math.pi)
    angle = g.op("Add", g.op("Atan", g.op("Div", y, x)), g.op("Where", g.op("Less", x, 0), turn, 0))
    return g.op("Where", g.op("And", g.op("Equal", x, 0), g.op("Equal", y, 0)), 0, angle)


def _where(g: Draft, node: Node, condition: Node, a: Any, b: Any) -> Any:
    is_for_gradient = condition.op == "eq" and condition.arguments == (b, a)
    return (
        g.values[b]
        if is_for_gradient
        else g.op("Where", condition, *(g.scalar(x, node.dtype) for x in (a, b)))
    )


def _clamp(g: Draft, node: Node, x: Node, **ends: Any) -> str:
    return g.op(
        "Clip",
        x,
        *(g.scalar(ends[end], x.dtype) if end in ends else None for end in ("min", "max")),
    )


def _softplus(g: Draft, node: Node, x: Node, beta: float, threshold: float) -> str:
    scaled = x if beta == 1 else g.op("Mul", x, beta)
    smooth = g.op("Softplus", scaled) if beta == 1 else g.op("Div", g.op("Softplus", scaled), beta)
    return (
        smooth if threshold >= 15 else g.op("Where", g.op("Greater", scaled, threshold), x, smooth)
    )


def _glu(g: Draft, node: Node, x: Node, dim: int) -> str:
    values, gates = g.several("Split", 2, x, axis=dim)
    return g.op("Mul", values, g.op("Sigmoid", gates))


def _prelu(g: Draft, node: Node, x: Node, slopes: Node) -> str:
    shape, known = [-1, *[1] * (x.rank - 2)], g.known(slopes)
    return g.op(
        "PRelu", x, g.op("Reshape", slopes, shape) if known is None else known.reshape(shape)
    )


def _linear(g: Draft, node: Node, x: Node, weight: Node, bias: Node | None) -> str:
    if x.rank == 2:
        return g.op("Gemm", x, weight, bias, transB=1)
    product = g.op("MatMul", weight, x)
    return g.op("Add", product, bias) if bias else product


def _bilinear(g: Draft, node: Node, a: Node, b: Node, weight: Node, bias: Node | None) -> str:
    terms = g.op("Mul", g.op("MatMul", a, weight), b)
    sums = g.op("Transpose", g.op("ReduceSum", terms, [2], keepdims=0), perm=[1, 0])
    return g.op("Add", sums, bias) if bias else sums


def _reduce(g: Draft, kind: str, x: Any, dim: int, keepdim: bool) -> str:
    if kind == "ReduceSum":
        return g.op(kind, x, [dim], keepdims=int(keepdim))
    return g.op(kind, x, axes=[dim], keepdims=int(keepdim))


def _reduction(kind: str) -> Translation:
    return lambda g, node, x, dim, keepdim: _reduce(g, kind, x, dim, keepdim)


def _variance(g: Draft, node: Node, x: Node, unbiased: bool, dim: int, keepdim: bool) -> str:
    deviations = g.op("Sub", x, _reduce(g, "ReduceMean", x, dim, True))
    total = _reduce(g, "ReduceSum", g.op("Mul", deviations, deviations), dim, keepdim)
    count = (
        g.op("Cast", [g.size(x, dim)], to=type_code(x.dtype))
        if varies(x.shape[dim])
        else x.shape[dim]
    )
    variance = g.op("Div", total, g.op("Sub", count, 1) if unbiased else count)
    return g.op("Sqrt", variance) if node.op == "std" else variance


def _norm(g: Draft, node: Node, x: Node, p: float, dim: int, keepdim: bool) -> str:
    if p in (1, 2):
        return _reduce(g, f"ReduceL{int(p)}", x, dim, keepdim)
    if math.isinf(p):
        return _reduce(g, "ReduceMax" if p > 0 else "ReduceMin", g.op("Abs", x), dim, keepdim)
    if p == 0:
        return _reduce(g, "ReduceSum", g.op("Sign", g.op("Abs", x)), dim, keepdim)
    return g.op("Pow", _reduce(g, "ReduceSum", g.op("Pow", g.op("Abs", x), p), dim, keepdim), 1 / p)


def _extreme(g: Draft, node: Node, x: Node, dim: int, keepdim: bool) -> list[str]:
    name = node.op.title()
    return [
        _reduce(g, f"Reduce{name}", x, dim, keepdim),
        g.op(f"Arg{name}", x, axis=dim, keepdims=int(keepdim)),
    ]


def _cumprod(g: Draft, node: Node, x: Node, dim: int) -> str:
    products: list[str] = []
    for part in g.several("Split", *fixed(x.shape[dim]), x, axis=dim):
        products.append(g.op("Mul", products[-1], part) if products else part)
    return g.op("Concat", *products, axis=dim)


def _triangle(g: Draft, node: Node, x: Node, diagonal: int) -> str:
    kept = getattr(np, node.op)(np.ones(fixed(*x.shape), bool), diagonal)
    return g.op("Where", kept, x, g.scalar(0, x.dtype))


def _hardtanh(g: Draft, node: Node, x: Node, min_val: float, max_val: float) -> str:
    return g.op("Clip", x, min_val, max_val)


TRANSLATIONS: dict[str, Translation] = {
    **{kind.lower(): (lambda g, node, x, kind=kind: g.op(kind, x)) for kind in _ALIKE.split()},
    **{
        op: (lambda g, node, a, b, kind=kind: _binary(g, kind, node, a, b))
        for op, kind in _BINARY.items()
    },
    **dict.fromkeys(
        ("dropout", "dropout2d", "dropout3d", "noise", "detach"),
        lambda g, node, x, *_, **__: g.values[x],
    ),
    "pow": _power,
    "ne": lambda g, node, a, b: g.op("Not", _binary(g, "Equal", node, a, b)),
    "fmod": lambda g, node, a, b: _binary(g, "Mod", node, a, b, fmod=1),
    "remainder": _remainder,
    "atan2": _atan2,
    "log1p": lambda g, node, x: g.op("Log", g.op("Add", x, 1)),
    "rsqrt": lambda g, node, x: g.op("Reciprocal", g.op("Sqrt", x)),
    "trunc": _trunc,
    "frac": lambda g, node, x: g.op("Sub", x, _trunc(g, node, x)),
    "where": _where,
    "masked_fill": lambda g, node, x, mask, value: g.op("Where", mask, g.scalar(value, x.dtype), x),
    "clamp": _clamp,
    "cast": lambda g, node, x: g.op("Cast", x, to=type_code(node.dtype)),
    "relu6": lambda g, node, x: g.op("Clip", x, 0, 6),
    "hardtanh": _hardtanh,
    "threshold": lambda g, node, x, threshold, value: g.op(
        "Where", g.op("Greater", x, threshold), x, value
    ),
    "leaky_relu": lambda g, node, x, negative_slope: g.op("LeakyRelu", x, alpha=negative_slope),
    "rrelu": lambda g, node, x, lower, upper: g.op("LeakyRelu", x, alpha=(lower + upper) / 2),
    "elu": lambda g, node, x, alpha: g.op("Elu", x, alpha=alpha),
    "prelu": _prelu,
    "softplus": _softplus,
    "logsigmoid": lambda g, node, x: g.op("Neg", g.op("Softplus", g.op("Neg", x))),
    "hardshrink": lambda g, node, x, lambd: g.op("Shrink", x, lambd=lambd),
    "softshrink": lambda g, node, x, lambd: g.op("Shrink", x, lambd=lambd, bias=lambd),
    "tanhshrink": lambda g, node, x: g.op("Sub", x, g.op("Tanh", x)),
    "glu": _glu,
    "softmax": lambda g, node, x, dim: g.op("Softmax", x, axis=dim),
    "softmin": lambda g, node, x, dim: g.op("Softmax", g.op("Neg", x), axis=dim),
    "log_softmax": lambda g, node, x, dim: g.op("LogSoftmax", x, axis=dim),
    "linear": _linear,
    "bilinear": _bilinear,
    **{name: _reduction(f"Reduce{name.title()}") for name in ("sum", "mean", "prod")},
    **dict.fromkeys(("var", "std"), _variance),
    **dict.fromkeys(("max", "min"), _extreme),
    **dict.fromkeys(("triu", "tril"), _triangle),
    "norm": _norm,
    "cumsum": lambda g, node, x, dim: g.op("CumSum", x, np.array(dim)),
    "cumprod": _cumprod,
    "topk": lambda g, node, x, k, dim, largest: g.several(
        "TopK", 2, x, [k], axis=dim, largest=int(largest)
    ),
    "sort": lambda g, node, x, dim, descending: g.several(
        "TopK", 2, x, [g.size(x, dim)], axis=dim, largest=int(descending)
    ),
}
