"""Rules for the layers that hold others, or that only rearrange a table."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from luatorch._convert.onnx.graph import Graph, Unsupported, Value, flattened
from luatorch._convert.onnx.layer import Layer, axis_of, require_batch
from luatorch._convert.onnx.shapes import take

# run(i, input) exports the container's layer i, from 1, or the layer in the field of that name.
# Inputs and results are Values, or nested lists of them.
Run = Callable[[int | str, Any], Any]
Container = Callable[[Graph, Layer, Any, Run], Any]


def _positions(m: Layer) -> range:
    return range(1, len(m.modules) + 1)


def _items(x: Any) -> list[Any]:
    if not isinstance(x, list):
        raise Unsupported("it needs a table of inputs; give --input-shape once for each")
    return x


def _tensor(x: Any) -> Value:
    if not isinstance(x, Value):
        raise Unsupported("it needs a tensor, and gets a table")
    return x


def _sequential(g: Graph, m: Layer, x: Any, run: Run) -> Any:
    return functools.reduce(lambda value, i: run(i, value), _positions(m), x)


def _branches(g: Graph, m: Layer, x: Any, run: Run) -> list[Any]:
    return [run(i, x) for i in _positions(m)]


def _joined(g: Graph, parts: list[Any], dim: int) -> Value:
    axis = axis_of(_tensor(parts[0]), dim)
    trials = zip(*(_tensor(part).samples for part in parts), strict=True)
    samples = [np.concatenate(arrays, axis) for arrays in trials]
    return Value(g.op("Concat", *parts, axis=axis), samples)


def _depth_concat(g: Graph, m: Layer, x: Any, run: Run) -> Value:
    parts = [_tensor(part) for part in _branches(g, m, x, run)]
    largest = np.max([part.shape for part in parts], axis=0)

    def centred(part: Value) -> Value:
        spare = largest - part.shape
        spare[axis_of(part, m.dimension)] = 0
        amounts = np.stack([spare // 2, spare - spare // 2])
        samples = [np.pad(sample, amounts.T) for sample in part.samples]
        return Value(g.op("Pad", part, amounts.ravel().tolist()), samples)

    return _joined(g, [centred(part) for part in parts], m.dimension)


def _slices(g: Graph, x: Any, dim: int, sample_dims: int | None = None) -> list[Value]:
    axis = axis_of(_tensor(x), dim, sample_dims)
    return [
        Value(take(g, x, axis, i), [np.atleast_1d(sample.take(i, axis)) for sample in x.samples])
        for i in range(x.size(axis))
    ]


def _each(parts: list[Any], run: Run) -> list[Any]:
    return [run(i, part) for i, part in enumerate(parts, 1)]


def _parallel(g: Graph, m: Layer, x: Any, run: Run) -> Value:
    return _joined(g, _each(_slices(g, x, m.inputDimension), run), m.outputDimension)


def _map_table(g: Graph, m: Layer, x: Any, run: Run) -> list[Any]:
    return _each(_items(x), run) if m.shared is False else [run(1, item) for item in _items(x)]


def _bottle(g: Graph, m: Layer, x: Any, run: Run) -> Any:
    leading = _tensor(x).rank - m.nInputDim + 1
    if leading <= 1:
        return run(1, x)

    def reshaped(value: Value, samples: list[Any]) -> Value:
        return Value(g.reshape(value, Value("", samples).shape), samples)

    y = _tensor(run(1, reshaped(x, [s.reshape(-1, *s.shape[leading:]) for s in x.samples])))
    trials = zip(x.samples, y.samples, strict=True)
    return reshaped(y, [b.reshape(*a.shape[:leading], *b.shape[1:]) for a, b in trials])


def _graph(g: Graph, m: Layer, x: Any, run: Run) -> Any:
    wanted = m.nInputs or len(m.innode["children"])
    if wanted > 1 and (not isinstance(x, list) or len(x) != wanted):
        raise Unsupported(f"it has {wanted} inputs; give --input-shape once for each")
    results, position = {m.innode["data"]: x}, 0
    for node in m.forwardnodes:
        data = node["data"]
        if data not in results:
            inputs = [results[source] for source in data["mapindex"]]
            results[data] = inputs[0] if len(inputs) == 1 else inputs
        if data["selectindex"]:
            results[data] = _items(results[data])[data["selectindex"] - 1]
        elif data["module"]:
            position += 1
            results[data] = run(position, results[data])
    return results[m.outnode["data"]]


def _local_mean(g: Graph, x: Any, estimator: str, run: Run) -> str:
    """What an estimator gives, over the share of its kernel that lies inside the image."""
    require_batch(_tensor(x), 4)
    ones = np.ones_like(x.samples[0][:1])
    share = run("meanestimator", Value(g.op("Identity", ones), [ones] * len(x.samples)))
    return g.reshape(g.op("Div", run(estimator, x), share), x.shape)


def _subtractive(g: Graph, m: Layer, x: Any, run: Run) -> Value:
    return Value(g.op("Sub", x, _local_mean(g, x, "meanestimator", run)), m.samples_for(x))


def _divisive(g: Graph, m: Layer, x: Any, run: Run) -> Value:
    divisor = Value(_local_mean(g, x, "stdestimator", run), x.samples)
    return Value(g.op("Div", x, run("thresholder", divisor)), m.samples_for(x))


def _unchanged(g: Graph, m: Layer, x: Any, run: Run) -> Any:
    return x


def _copy(g: Graph, m: Layer, x: Any, run: Run) -> Value:
    return x if m._passThrough else Value(_tensor(x).name, x.samples)


CONTAINERS: dict[str, Container] = {
    **dict.fromkeys(("Sequential", "SpatialLPPooling", "Decorator", "GPU"), _sequential),
    **dict.fromkeys(("DataParallelTable", "DistributedDataParallel"), _sequential),
    "Concat": lambda g, m, x, run: _joined(g, _branches(g, m, x, run), m.dimension),
    "DepthConcat": _depth_concat,
    "ConcatTable": _branches,
    "Parallel": _parallel,
    "ParallelTable": lambda g, m, x, run: _each(_items(x)[: len(m.modules)], run),
    "MapTable": _map_table,
    "Bottle": _bottle,
    "gModule": _graph,
    "SpatialSubtractiveNormalization": _subtractive,
    "SpatialDivisiveNormalization": _divisive,
    "SpatialContrastiveNormalization": lambda g, m, x, run: run("normalizer", x),
    **dict.fromkeys(("Identity", "Contiguous", "ZeroGrad", "GradientReversal"), _unchanged),
    "Copy": _copy,
    "SplitTable": lambda g, m, x, run: _slices(g, x, m.dimension, m.nInputDims),
    "SelectTable": lambda g, m, x, run: _items(x)[m.index - 1 if m.index > 0 else m.index],
    "NarrowTable": lambda g, m, x, run: _items(x)[m.offset - 1 :][: m.length],
    "FlattenTable": lambda g, m, x, run: flattened(x),
    "ZipTable": lambda g, m, x, run: [*map(list, zip(*map(_items, _items(x)), strict=True))],
}
