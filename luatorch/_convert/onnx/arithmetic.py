"""Rules for activations, linear maps and reductions."""

import functools
import math
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from luatorch._convert.onnx.graph import Graph, Unsupported, Value
from luatorch._convert.onnx.layer import Layer, Rule, axis_of, require_batch
from luatorch._convert.onnx.shapes import take


def _plain(kind: str) -> Rule:
    return lambda g, m, x, y: g.op(kind, x)


def _threshold(g: Graph, m: Layer, x: Value, y: Value) -> str:
    if m.threshold == m.val == 0:
        return g.op("Relu", x)
    return g.op("Where", g.op("Greater", x, m.threshold), x, m.val)


def _softmax(kind: str) -> Rule:
    return lambda g, m, x, y: g.op(kind, x, axis=0 if x.rank % 2 else 1)


def _dropout(*, planes: bool) -> Rule:
    def rule(g: Graph, m: Layer, x: Value, y: Value) -> str:
        if m.stochastic_inference:
            raise Unsupported("it drops values at random in evaluation too")
        return g.op("Mul", x, 1 - m.p) if planes or not m.v2 else x.name

    return rule


def _spread(values: NDArray[Any], x: Value) -> NDArray[Any]:
    """A parameter in a shape that broadcasts as lua/nn/simple/spread.lua repeats it."""
    if -1 not in x.shape[1:] and values.size == math.prod(x.shape[1:]):
        return values.reshape(x.shape[1:])
    return values.reshape(x.shape) if values.size == math.prod(x.shape) > 0 else values


def _add_constant(g: Graph, m: Layer, x: Value, y: Value) -> str:
    term = m.constant_scalar
    return g.op("Add", x, _spread(term, x) if isinstance(term, np.ndarray) else term)


def _folded(kind: str) -> Rule:
    """Combines a table of tensors, which nn pairs by their elements' order, whatever the shapes."""

    def rule(g: Graph, m: Layer, xs: list[Value], y: Value) -> str:
        names = [x.name if x.shape == y.shape else g.reshape(x, y.shape) for x in xs]
        operands = names[:2] if kind in ("Sub", "Div") else names
        return functools.reduce(functools.partial(g.op, kind), operands)

    return rule


def _linear(g: Graph, m: Layer, x: Value, y: Value) -> str:
    if x.rank == 2:
        return g.op("Gemm", x, m.weight, m.bias, transB=1)
    product = g.op("MatMul", x, m.weight.T)
    return product if m.bias is None else g.op("Add", product, m.bias)


def _matrix_product(g: Graph, m: Layer, xs: list[Value], y: Value) -> str:
    def side(x: Value, transposed: bool) -> str:
        order = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
        return g.op("Transpose", x, perm=order) if transposed else x.name

    return g.op("MatMul", side(xs[0], m.transA), side(xs[1], m.transB))


def _rows_at(g: Graph, table: NDArray[Any], indices: Value) -> str:
    return g.op("Gather", table, g.op("Cast", g.op("Sub", indices, 1), to=onnx.TensorProto.INT64))


def _lookup(g: Graph, m: Layer, x: Value, y: Value) -> str:
    if m.maxNorm:
        raise Unsupported("it changes its weights as it runs (maxNorm)")
    return _rows_at(g, m.weight, x)


def _one_hot(g: Graph, m: Layer, x: Value, y: Value) -> str:
    classes = np.arange(1, m.outputSize + 1, dtype=np.float32)
    matches = g.op("Equal", g.op("Unsqueeze", x, [-1]), classes)
    return g.op("Cast", matches, to=onnx.TensorProto.FLOAT)


def _reduced(g: Graph, kind: str, x: Value, axis: int, y: Value) -> str:
    keep = int(y.rank == x.rank)
    if kind == "ReduceSum":
        return g.op(kind, x, [axis], keepdims=keep)
    return g.op(kind, x, axes=[axis], keepdims=keep)


def _reduction(kind: str) -> Rule:
    def rule(g: Graph, m: Layer, x: Value, y: Value) -> str:
        axis = axis_of(x, m.dimension, m.nInputDims)
        return _reduced(g, "ReduceMean" if m.sizeAverage else kind, x, axis, y)

    return rule


def _normalize(g: Graph, m: Layer, x: Value, y: Value) -> str:
    sizes = g.op("Abs", x)
    if m.p == math.inf:
        return g.op("Div", x, g.op("Add", g.op("ReduceMax", sizes, axes=[-1]), m.eps))
    total = g.op("Add", g.op("ReduceSum", g.op("Pow", sizes, m.p), [-1]), m.eps)
    return g.op("Div", x, g.op("Pow", total, 1 / m.p))


def _dots(g: Graph, a: Value, b: Value) -> str:
    return g.op("ReduceSum", g.op("Mul", a, b), [-1], keepdims=int(a.rank == 1))


def _cosine(g: Graph, m: Layer, xs: list[Value], y: Value) -> str:
    lengths = [g.op("Sqrt", g.op("Add", _dots(g, x, x), 1e-12)) for x in xs[:2]]
    return g.op("Div", _dots(g, xs[0], xs[1]), g.op("Mul", *lengths))


def _euclidean(g: Graph, m: Layer, x: Value, y: Value) -> str:
    differences = g.op("Sub", g.op("Unsqueeze", x, [-1]), m.weight)
    return g.op("ReduceL2", differences, axes=[-2], keepdims=0)


def _mixture(g: Graph, m: Layer, xs: list[Any], y: Value) -> str:
    gater, experts = xs[:2]
    require_batch(gater, 2)
    if isinstance(experts, Value):
        axis = axis_of(experts, m.dim or 2)
        experts = [take(g, experts, axis, i) for i in range(gater.size(1))]
    gates = g.op("Unsqueeze", gater, list(range(2, y.rank + 1)))
    terms = [
        g.op("Mul", expert, g.op("Gather", gates, np.array(i), axis=1))
        for i, expert in enumerate(experts)
    ]
    return g.op("Sum", *terms)


RULES: dict[str, Rule] = {
    **{name: _plain(name) for name in ("Abs", "Exp", "Log", "Sigmoid", "Sqrt", "Tanh")},
    "ReLU": _threshold,
    "Threshold": _threshold,
    "ReLU6": lambda g, m, x, y: g.op("Clip", x, 0, 6),
    "HardTanh": lambda g, m, x, y: g.op("Clip", x, m.min_val, m.max_val),
    "Clamp": lambda g, m, x, y: g.op("Clip", x, m.min_val, m.max_val),
    "LeakyReLU": lambda g, m, x, y: g.op("LeakyRelu", x, alpha=float(m.negval)),
    "ELU": lambda g, m, x, y: g.op("Elu", x, alpha=float(m.alpha)),
    "PReLU": lambda g, m, x, y: g.op("PRelu", x, m.weight.reshape(-1, *[1] * (x.rank - 2))),
    "SoftPlus": lambda g, m, x, y: g.op("Div", g.op("Softplus", g.op("Mul", x, m.beta)), m.beta),
    "SoftSign": _plain("Softsign"),
    "LogSigmoid": lambda g, m, x, y: g.op("Neg", g.op("Softplus", g.op("Neg", x))),
    "Square": lambda g, m, x, y: g.op("Mul", x, x),
    "Power": lambda g, m, x, y: g.op("Pow", x, m.pow),
    "SoftMax": _softmax("Softmax"),
    "SpatialSoftMax": _softmax("Softmax"),
    "LogSoftMax": _softmax("LogSoftmax"),
    "SpatialLogSoftMax": _softmax("LogSoftmax"),
    "Dropout": _dropout(planes=False),
    "SpatialDropout": _dropout(planes=True),
    "VolumetricDropout": _dropout(planes=True),
    "WhiteNoise": lambda g, m, x, y: g.op("Add", x, m.mean),
    "MulConstant": lambda g, m, x, y: g.op("Mul", x, m.constant_scalar),
    "AddConstant": _add_constant,
    "Mul": lambda g, m, x, y: g.op("Mul", x, m.weight),
    "CMul": lambda g, m, x, y: g.op("Mul", x, _spread(m.weight, x)),
    "Add": lambda g, m, x, y: g.op("Add", x, _spread(m.bias, x)),
    "CAdd": lambda g, m, x, y: g.op("Add", x, _spread(m.bias, x)),
    **{f"C{kind}Table": _folded(kind) for kind in ("Add", "Sub", "Mul", "Div", "Max", "Min")},
    "Linear": _linear,
    "MM": _matrix_product,
    "LookupTable": _lookup,
    "OneHot": _one_hot,
    **{kind: _reduction(f"Reduce{kind}") for kind in ("Sum", "Mean", "Max", "Min")},
    "Normalize": _normalize,
    "DotProduct": lambda g, m, xs, y: _dots(g, xs[0], xs[1]),
    "CosineDistance": _cosine,
    "Euclidean": _euclidean,
    "MixtureTable": _mixture,
}
