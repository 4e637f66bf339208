"""The operations that move elements, in ONNX's operators. On weights they are done at once."""

from typing import Any

import numpy as np

from luatorch._convert.graph.builder import WHOLE
from luatorch._convert.graph.nodes import Node
from luatorch._convert.graph.sizes import varies
from luatorch._convert.onnx.draft import Draft, Translation, fixed, type_code

_END = 2**31 - 1


def _reshape(g: Draft, node: Node, x: Node, detail: Any) -> Any:
    if (known := g.known(x)) is not None:
        return known.reshape(node.shape)
    if node.op == "flatten" and detail == 1:
        return g.op("Flatten", x)
    # A 0 keeps the size that the dimension has, so that the list is a constant where it can be.
    sizes = [0 if varies(a) and (a,) == x.shape[d : d + 1] else a for d, a in enumerate(node.shape)]
    varying = [d for d, size in enumerate(sizes) if varies(size)]
    if len(varying) <= 1:
        return g.op("Reshape", x, [-1 if varies(size) else size for size in sizes])
    if node.op != "reshape":
        return g.op(node.op.title(), x, [detail])
    return g.op("Reshape", x, detail)


def _permute(g: Draft, node: Node, x: Node, order: tuple[int, ...]) -> Any:
    known = g.known(x)
    return g.op("Transpose", x, perm=order) if known is None else known.transpose(order)


def _index(g: Draft, node: Node, x: Node, key: tuple[Any, ...]) -> Any:
    if (known := g.known(x)) is not None and len(node.operands) == 1:
        return np.asarray(known[key])
    value, ranges = (
        g.values[x],
        {d: k for d, k in enumerate(key) if isinstance(k, slice) and k != WHOLE},
    )
    if ranges:
        starts = [part.start or 0 for part in ranges.values()]
        stops = [_END if part.stop is None else part.stop for part in ranges.values()]
        value = g.op(
            "Slice", value, starts, stops, list(ranges), [x.step or 1 for x in ranges.values()]
        )
    for axis, part in reversed(list(enumerate(key))):
        if not isinstance(part, slice):
            value = g.op("Gather", value, g.scalar(part, np.int64), axis=axis)
    return value


def _full(g: Draft, node: Node, _: Node, sizes: tuple[Any, ...], value: Any) -> Any:
    if len(node.operands) == 1:
        return np.full(sizes, value, node.dtype)
    return g.op("Expand", g.scalar(value, node.dtype), sizes)


def _pad(g: Draft, node: Node, x: Node, amounts: Any, mode: str, value: Any) -> str:
    ends = [pair[side] for side in (0, 1) for pair in amounts]
    if mode == "constant":
        return g.op("Pad", x, ends, None if value == 0 else g.scalar(value, x.dtype))
    padded = g.op(
        "Pad", x, [max(n, 0) for n in fixed(*ends)], mode="edge" if mode == "replicate" else mode
    )
    return g.op("Pad", padded, [min(n, 0) for n in ends]) if min(ends) < 0 else padded


def _unfold(g: Draft, node: Node, x: Node, axis: int, size: int, step: int) -> str:
    places: Any
    if varies(x.shape[axis]):
        limit = g.op("Squeeze", g.op("Sub", g.size(x, axis), [size - 1]), [0])
        starts = g.op("Unsqueeze", g.op("Range", np.array(0), limit, np.array(step)), [1])
        places = g.op("Add", starts, np.arange(size))
    else:
        places = np.arange(node.shape[axis])[:, None] * step + np.arange(size)
    order = [*range(axis + 1), *range(axis + 2, node.rank), axis + 1]
    return g.op("Transpose", g.op("Gather", x, places, axis=axis), perm=order)


def _embedding(g: Draft, node: Node, at: Node, table: Node, **options: Any) -> str:
    rows = g.values[table]
    if limit := options.get("max_norm"):
        norms = np.linalg.norm(rows, options["norm_type"], axis=1, keepdims=True)
        rows = np.where(norms > limit, rows * limit / (norms + 1e-7), rows).astype(rows.dtype)
    return g.op("Gather", rows, at)


def _one_hot(g: Draft, node: Node, at: Node, count: int) -> str:
    matches = g.op("Equal", g.op("Unsqueeze", at, [-1]), np.arange(count))
    return g.op("Cast", matches, to=type_code(np.int64))


def _scattered(g: Draft, op: str, x: Node, dim: int, places: Any, source: Node) -> str:
    if not op.endswith("_add"):
        return g.op("ScatterElements", x, places, source, axis=dim)
    # Opset 13 cannot add as it scatters: each element goes to its place by a mask.
    numbers = np.arange(*fixed(x.shape[dim])).reshape(-1, *[1] * (x.rank - dim))
    mask = g.op("Equal", g.op("Unsqueeze", places, [dim]), numbers)
    terms = g.op("Where", mask, g.op("Unsqueeze", source, [dim]), g.scalar(0, x.dtype))
    return g.op("Add", x, g.op("ReduceSum", terms, [dim + 1], keepdims=0))


def _write_slices(g: Draft, node: Node, x: Node, dim: int, at: Node, source: Node) -> Any:
    start, positions, terms = g.known(x), g.known(at), g.known(source)
    if node.op == "index_add" and start is not None and positions is not None and terms is not None:
        total = start.copy()
        np.add.at(total.swapaxes(0, dim), positions, terms.swapaxes(0, dim))
        return total
    line = g.op("Reshape", at, [-1 if d == dim else 1 for d in range(x.rank)])
    return _scattered(g, node.op, x, dim, g.op("Expand", line, g.op("Shape", source)), source)


TRANSLATIONS: dict[str, Translation] = {
    **dict.fromkeys(("reshape", "flatten", "squeeze", "unsqueeze"), _reshape),
    "tensor": lambda g, node, **_: node.array,
    "item": lambda g, node, whole, position: g.values[whole][position],
    "size": lambda g, node, x, axis: g.op("Gather", g.op("Shape", x), [axis]),
    "sizes": lambda g, node, x, axis: g.op("Slice", g.op("Shape", x), [axis], [x.rank]),
    "permute": _permute,
    "index": _index,
    "expand": lambda g, node, x, sizes: g.op(
        "Expand", x, [1 if size == -1 else size for size in sizes]
    ),
    "repeat": lambda g, node, x, times: g.op("Tile", x, times),
    "full": _full,
    "pad": _pad,
    "unfold": _unfold,
    "cat": lambda g, node, parts, dim: g.op("Concat", *parts, axis=dim),
    "stack": lambda g, node, parts, dim: g.op(
        "Concat", *(g.op("Unsqueeze", x, [dim]) for x in parts), axis=dim
    ),
    "embedding": _embedding,
    "one_hot": _one_hot,
    "index_select": lambda g, node, x, dim, at: g.op("Gather", x, at, axis=dim),
    "gather": lambda g, node, x, dim, at: g.op("GatherElements", x, at, axis=dim),
    **dict.fromkeys(("index_copy", "index_add"), _write_slices),
    **dict.fromkeys(
        ("scatter", "scatter_add"), lambda g, node, *rest: _scattered(g, node.op, *rest)
    ),
    "masked_select": lambda g, node, x, mask: g.op("Compress", x, g.op("Reshape", mask, [-1])),
}
