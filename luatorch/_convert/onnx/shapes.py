"""Rules for the layers that move elements. Most take their sizes from what the layer produced."""

import numpy as np

from luatorch._convert.onnx.graph import Graph, Unsupported, Value
from luatorch._convert.onnx.layer import Layer, Rule, axis_of


def _reshape(g: Graph, m: Layer, x: Value, y: Value) -> str:
    return g.reshape(x, y.shape)


def take(g: Graph, x: Value, axis: int, index: int) -> str:
    """One slice, without its dimension, unless it is the only one."""
    return g.op("Gather", x, np.array(index if x.rank > 1 else [index], np.int64), axis=axis)


def _select(g: Graph, m: Layer, x: Value, y: Value) -> str:
    return take(g, x, axis_of(x, m.dimension), m.index - 1 if m.index > 0 else m.index)


def _narrow(g: Graph, m: Layer, x: Value, y: Value) -> str:
    axis, first = axis_of(x, m.dimension), max(m.index - 1, 0)
    return g.op("Slice", x, [first], [first + y.size(axis)], [axis])


def _transpose(g: Graph, m: Layer, x: Value, y: Value) -> str:
    order, offset = list(range(x.rank)), x.rank - (m.numInputDims or x.rank) - 1
    for a, b in m.permutations.to_python():
        order[a + offset], order[b + offset] = order[b + offset], order[a + offset]
    return g.op("Transpose", x, perm=order)


def _replicate(g: Graph, m: Layer, x: Value, y: Value) -> str:
    axis = m.dim if m.ndim and x.rank > m.ndim else m.dim - 1
    repeats = [m.nfeatures if other == axis else 1 for other in range(y.rank)]
    return g.op("Tile", g.op("Unsqueeze", x, [axis]), repeats)


def _padding(g: Graph, m: Layer, x: Value, y: Value) -> str:
    if m.index != 1:
        raise Unsupported("it pads inside the tensor")
    axis = axis_of(x, m.dim + bool(m.nInputDim and x.rank != m.nInputDim))
    amounts = [0] * (2 * x.rank)
    amounts[axis + (x.rank if m.pad > 0 else 0)] = abs(m.pad)
    return g.op("Pad", x, amounts, m.value)


def _join(g: Graph, m: Layer, xs: list[Value], y: Value) -> str:
    return g.op("Concat", *xs, axis=axis_of(xs[0], m.dimension, m.nInputDims))


def _constant(g: Graph, m: Layer, x: Value, y: Value) -> str:
    if y.rank == m.value.ndim:
        return g.op("Identity", m.value)
    batch = g.op("Slice", g.op("Shape", x), [0], [1])
    return g.op("Expand", m.value, g.op("Concat", batch, y.shape[1:], axis=0))


RULES: dict[str, Rule] = {
    **dict.fromkeys(("View", "Reshape", "Squeeze", "Unsqueeze", "Collapse"), _reshape),
    "Select": _select,
    "Narrow": _narrow,
    "Transpose": _transpose,
    "Replicate": _replicate,
    "Padding": _padding,
    "Constant": _constant,
    "JoinTable": _join,
}
