"""From a model and a request to a graph, with an input on which to check its writers."""

import dataclasses
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from luatorch._convert.graph.nodes import Graph, Node, Scope, leaves, mapped, nodes_in
from luatorch._convert.graph.resolution import finished
from luatorch._convert.graph.sizes import Size, at, shape_text, varies
from luatorch._convert.source import ConversionError, text_of
from luatorch._convert.tracing.replay import SIZE_DEPENDENT, Replay
from luatorch._convert.tracing.tensor_kernels import Untraceable
from luatorch._convert.tracing.trials import FreeSize, Recording, Request, Resizing, Subject
from luatorch._lua.errors import LuaError
from luatorch._lua.objects import LuaObject
from luatorch._native.handles import TensorHandle

_CHECK = 3  # the trial that the graph is not built from
_MOST_LISTED = 5
_FEW_INPUTS = 8
# Where an operation has its indices, and the size that they count up to.
_INDEXED: dict[str, Any] = {
    "embedding": lambda at, table, *_: (at, table.shape[0]),
    "one_hot": lambda at, count: (at, count),
    **dict.fromkeys(
        ("index_select", "gather", "index_copy", "index_add", "scatter", "scatter_add"),
        lambda x, dim, at, *_: (at, x.shape[dim]),
    ),
}
# These may hold numbers that were worked out from a size.
_SIZED = (
    "index",
    "reshape",
    "expand",
    "full",
    "unfold",
    "pad",
    "topk",
    "max_unpool",
    "interpolate",
)


@dataclass
class Trace:
    graph: Graph
    request: Request
    subject: Subject
    layers: dict[Scope, LuaObject]
    scopes: dict[int, Scope]  # by the layer's number
    step: int  # by which the free sizes can change

    def index_limits(self) -> dict[Node, int]:
        """The inputs that serve as indices, and the largest that each may hold."""
        limits: dict[Node, int] = {}
        for node in self.graph.nodes:
            if node.op in _INDEXED:
                source, count = _INDEXED[node.op](*node.arguments)
                while source.op not in ("input", "item", "full") and len(source.operands) == 1:
                    source = source.operands[0]
                if source.op == "input":
                    count = min(getattr(count, "values", [count]))
                    limits[source] = min(count, limits.get(source, count))
        return limits

    def other_sizes(self, shift: int = 0) -> Resizing:
        """Sizes that no trial had, where sizes are free."""
        return self.request.resizing(_CHECK, self.step, shift)

    def probe(self, seed: int, resizing: Resizing) -> tuple[list[Any], Any]:
        """New inputs, and Lua's output for them."""
        random, limits = np.random.default_rng(seed), self.index_limits()
        inputs = self.request.inputs(resizing, random)
        nodes = dict(zip(map(id, leaves(inputs)), leaves(self.graph.inputs), strict=True))

        def varied(array: NDArray[Any], low: float) -> NDArray[Any]:
            limit = limits.get(nodes[id(array)])
            if not limit and array.dtype.kind != "f":
                return array
            values = (
                random.integers(limit, size=array.shape) + 1
                if limit
                else random.uniform(low, 2, array.shape)
            )
            return values.astype(array.dtype)

        # An example may be all zeros, which would test little. A logarithm needs positive numbers.
        for low in (-2, 0.1):
            candidate = mapped(lambda array, low=low: varied(array, low), inputs)  # type: ignore[misc]
            try:
                output = self.subject.outputs(candidate)[0]
            except LuaError:
                break
            if all(np.isfinite(array).all() for array in leaves(output)):
                return candidate, output
        return inputs, self.subject.outputs(inputs)[0]


def _shapes_text(inputs: list[Any]) -> str:
    return " and ".join(shape_text(array.shape) for array in leaves(inputs))


def _free_text(request: Request) -> str:
    numbers = [str(axis + 1) for axis in request.free_axes]
    return f"dimension{'s' * (len(numbers) > 1)} {' and '.join(numbers)}"


def _first_recording(subject: Subject, request: Request, random: Any) -> Recording:
    try:
        return subject.record(request.inputs(request.resizing(0, 0), random))
    except LuaError as error:
        own = request.inputs({}, random)
        try:
            subject.outputs(own)
        except LuaError as failure:
            raise ConversionError(
                f"it does not run on {_shapes_text(own)}: {failure.message}"
            ) from None
        raise ConversionError(
            f"it takes no other batch size; try --fixed-batch: {error.message}"
        ) from None


def _parts(inputs: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Those that may share a size, as words and their mask do: any of a few, or else neighbours."""
    for count in range(1, len(inputs) // 2 + 1):
        if len(inputs) <= _FEW_INPUTS:
            yield from itertools.combinations(inputs, count)
        else:
            yield from (inputs[at : at + count] for at in range(len(inputs) - count + 1))


def _separated(subject: Subject, request: Request) -> Request:
    """Finds the inputs whose free sizes the model lets differ, as a question's and an answer's."""

    def is_separate(part: FreeSize) -> bool:
        change = part.changed(2, 0) if part.axis else part.changed(0, 3)
        resizing = request.resizing(0, 0) | change
        return subject.accepts(request.inputs(resizing, np.random.default_rng(0)))

    found = []
    for axis, rest in request.free_sizes:
        for part in _parts(rest):
            if set(part) < set(rest) and is_separate(FreeSize(axis, part)):
                found.append(FreeSize(axis, part))
                rest = tuple(position for position in rest if position not in part)
        found.append(FreeSize(axis, rest))
    return dataclasses.replace(request, separate=tuple(sorted(found)))


def _recordings(subject: Subject, request: Request) -> tuple[list[Recording], int]:
    random = np.random.default_rng(0)
    first = _first_recording(subject, request, random)
    count = 3 if request.free_axes or request.free_sizes[1:] else 2
    for step in request.steps() if request.free_axes else [0]:
        try:
            others = []
            for trial in range(1, count):
                inputs = request.inputs(request.resizing(trial, step), random)
                others.append(subject.record(inputs))
            if not step or subject.accepts(
                inputs := request.inputs(request.resizing(_CHECK, step), random)
            ):
                return [first, *others], step
            cause = f"it fails on {_shapes_text(inputs)}"
        except LuaError as error:
            cause = f"on {_shapes_text(inputs)}: {error.message}"
    if request.free_axes:
        raise ConversionError(f"it depends on the size of {_free_text(request)}: {cause}")
    raise ConversionError(f"it takes no other batch size; try --fixed-batch: {cause}")


def size_advice(request: Request) -> str:
    if request.free_axes:
        return f"; it may need a fixed size in {_free_text(request)}"
    return "" if request.fixed_batch else "; try --fixed-batch"


def refusal(
    subject: Subject, request: Request, blocked: list[tuple[Scope, str]]
) -> ConversionError:
    """One message for every layer that stands in the way, with those of one kind together."""
    places: dict[tuple[str, str], list[str]] = {}
    for position, kind in subject.undefined:
        reason = "its class is undefined: load the package that defines it, with -l"
        places.setdefault((text_of(kind), reason), []).append(text_of(position))
    for scope, reason in blocked:
        reason += size_advice(request) if reason == SIZE_DEPENDENT else ""
        places.setdefault((scope.kind, reason), []).append(scope.position)
    lines = []
    for (kind, reason), listed in places.items():
        positions = list(dict.fromkeys(listed))
        shown = ", ".join(positions[:_MOST_LISTED])
        shown += f" and {len(positions) - _MOST_LISTED} more" * (len(positions) > _MOST_LISTED)
        title = f"layer{'s' * (len(positions) > 1)} {shown}" if shown else "the model"
        lines.append(f"{title} ({kind}): {reason}")
    return ConversionError(
        "cannot convert " + ("these layers:\n  " * (len(lines) > 1)) + "\n  ".join(lines)
    )


def untraced(graph: Graph, *ops: str) -> list[tuple[Scope, str]]:
    """The layers that have one of these operations, "layer" and "flaw", and why."""
    nodes = [node for node in graph.nodes if node.op in ops]
    reasons = [(node.scope, node.options["reason"]) for node in nodes]
    return [
        (s, why if why == SIZE_DEPENDENT else f"it cannot be traced: {why}") for s, why in reasons
    ]


def _require_steady_batch(graph: Graph, request: Request) -> None:
    """nn.View quietly takes a larger image for a larger batch."""
    batch = next(nodes_in(graph.inputs)).shape[0]
    for node in nodes_in(graph.output):
        size = node.shape[0]
        is_given = any(size in x.shape for x in nodes_in(graph.inputs))
        if request.free_axes and at(size, 0) == at(batch, 0) and not is_given:
            message = "at other sizes its output has another number of samples"
            raise ConversionError(f"it depends on the size of {_free_text(request)}: {message}")


def _pinned(trace: Trace) -> list[tuple[Node, int]]:
    graph, request = trace.graph, trace.request
    if not any(node.op in _SIZED or not node.scope.stock for node in graph.nodes if node.operands):
        return []
    inputs, pinned = list(nodes_in(graph.inputs)), []
    for axis in range(max(node.rank for node in inputs)):
        fixed = [node for node in inputs if axis < node.rank and not varies(node.shape[axis])]
        for change in ((1, 1), (2, 0)) if fixed else ():
            resizing = request.resizing(0, 0) | request.of_all(axis).changed(*change)
            if trace.subject.accepts(request.inputs(resizing, np.random.default_rng(0))):
                pinned += [(node, axis) for node in fixed]
                break
    return pinned


def _agreeing(trace: Trace) -> list[tuple[list[Node], int]]:
    """Sizes that Lua needs to be equal, though PyTorch and ONNX would broadcast one that is 1."""
    request, inputs = trace.request, list(nodes_in(trace.graph.inputs))

    def takes_one(position: int, axis: int) -> bool:
        resizing = request.resizing(1, trace.step) | {(position, axis): (0, 1)}
        return trace.subject.accepts(request.inputs(resizing, np.random.default_rng(0)))

    groups: dict[tuple[Size, int], list[Node]] = {}
    for axis, positions in request.free_sizes:
        for position in positions if positions[1:] else ():
            if not takes_one(position, axis):
                node = inputs[position]
                groups.setdefault((node.shape[axis], axis), []).append(node)
    return [(nodes, axis) for (_, axis), nodes in groups.items() if nodes[1:]]


def _is_stateful(trace: Trace) -> bool:
    inputs = trace.request.inputs(trace.request.resizing(0, 0), np.random.default_rng(0))
    try:
        first, second = trace.subject.outputs(inputs, 2)
    except LuaError:
        return True
    pairs = zip(leaves(first), leaves(second), strict=True)
    return not all(np.allclose(a, b, 1e-4, 1e-6, equal_nan=True) for a, b in pairs)


def add_notes(trace: Trace, *, pin: bool) -> None:
    """Tries the model a few times more, for what the graph does not show."""
    graph = trace.graph
    graph.pinned, graph.agreeing = _pinned(trace) if pin else [], _agreeing(trace)
    if _is_stateful(trace):
        graph.notes.append(
            "The Lua model carries a state from one call to the next. This one does not: each call"
            " starts as the Lua model's first does."
        )


def _graph(subject: Subject, recordings: list[Recording]) -> tuple[Graph, Replay]:
    replay = Replay([recording.call for recording in recordings], subject.tool)
    views = [part[2] for part in subject.tool["state"](subject.model)]
    for (name, operand, learnt), view in zip(recordings[0].state, views, strict=True):
        replay.declare(text_of(name), operand, TensorHandle.numpy(view), learnt)
    root, given, output = replay.run()
    if not all(isinstance(leaf, Node) for leaf in leaves(output)) or not list(leaves(output)):
        raise ConversionError("its output is not a tensor with elements, or a table of such")
    return Graph(root, given, output, finished(output)), replay


def traced(model: LuaObject, request: Request, dtype: np.dtype[Any]) -> Trace:
    """The graph has a "layer" or a "flaw" wherever it could not follow: see `untraced`."""
    try:
        subject = Subject(model, dtype)
    except LuaError as error:
        raise ConversionError(f"it cannot be set to evaluate: {error.message}") from None
    request = _separated(subject, request)
    try:
        recordings, step = _recordings(subject, request)
        graph, replay = _graph(subject, recordings)
    except ConversionError:
        if subject.undefined:
            raise refusal(subject, request, []) from None
        raise
    except RecursionError:
        raise ConversionError("its layers pass on a table that holds itself") from None
    except Untraceable as error:
        raise refusal(subject, request, [(error.args[0], SIZE_DEPENDENT)]) from None
    graph.inputs = [graph.inputs] if len(request.examples) == 1 else graph.inputs
    _require_steady_batch(graph, request)
    graph.own_gradients = sorted(replay.own_gradients)
    return Trace(graph, request, subject, replay.layers, replay.scopes, step)
