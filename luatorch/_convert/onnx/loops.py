"""A loop over a sequence, in ONNX's operators."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx

from luatorch._convert.graph.nodes import Body, Node
from luatorch._convert.graph.sizes import varies
from luatorch._convert.onnx.draft import Draft, type_code


def _declared(name: str, dtype: Any, shape: Any = None) -> onnx.ValueInfoProto:
    return onnx.helper.make_tensor_value_info(name, type_code(dtype), shape)


def _round(
    g: Draft, body: Body, number: Any, states: list[Any], translate: Callable[[Node], None]
) -> list[Any]:
    """Returns the new states and then the slice."""
    g.values |= {body.counter: number, **dict(zip(body.states, states, strict=True))}
    for node in body.nodes:
        translate(node)
    return [g.values[x] for x in (*body.updates, body.piece)]


def loop(g: Draft, node: Node, translate: Callable[[Node], None]) -> str:
    """With a fixed length it is written out, since not every importer has Loop."""
    count, starts, _ = node.arguments
    body, axis = node.options["body"], node.options["dim"]
    states, pieces = [g.values[x] for x in starts], []
    if not varies(node.shape[axis]):
        for number in range(node.shape[axis]):
            *states, piece = _round(g, body, np.array([number]), states, translate)
            pieces.append(g.op("Unsqueeze", piece, [axis]))
        return g.op("Concat", *pieces, axis=axis)
    first, stem = len(g.nodes), f"{g.place}/loop_{g.count}"
    names = [f"{stem}_state_{position}" for position in range(len(states))]
    results = _round(g, body, g.op("Unsqueeze", f"{stem}_number", [0]), names, translate)
    inputs = [_declared(f"{stem}_number", np.int64, []), _declared(f"{stem}_more", bool, [])]
    inputs += map(_declared, names, (x.dtype for x in body.states))
    outputs = [_declared(g.op("Identity", f"{stem}_more"), bool, [])]
    for value, x in zip(results, (*body.updates, body.piece), strict=True):
        outputs.append(_declared(g.op("Identity", value), x.dtype, [None] * x.rank))
    inner = onnx.helper.make_graph(g.nodes[first:], stem, inputs, outputs)
    del g.nodes[first:]
    rounds = g.scalar(count, np.int64)
    stack = g.several("Loop", len(states) + 1, rounds, np.array(True), *states, body=inner)[-1]
    return g.op("Transpose", stack, perm=[*range(1, axis + 1), 0, *range(axis + 1, node.rank)])
