"""Runs a graph backward, from its youngest node to its oldest, without recursion."""

import heapq
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from luatorch._autograd.graph import AccumulateGrad, Edge, Node
from luatorch._autograd.mode import GradMode
from luatorch._autograd.value import Value
from luatorch._native.handles import TensorHandle

Slot = tuple[Node, int]


class _Running(threading.local):
    current: "_Pass | None" = None
    # What runs once this thread's outermost `backward` has filled every `.grad`.
    callbacks: dict[Callable[[], None], None] | None = None


_running = _Running()


def after_backward(callback: Callable[[], None]) -> None:
    """For a hook: has the running `backward`, if there is one, end with one call of `callback`."""
    if _running.callbacks is not None:
        _running.callbacks[callback] = None


def running_sum(edge: Edge, like: Value) -> Any:
    """For a node whose kernel adds to a gradient: the sum so far. The node then returns None there.

    That way a weight which every step of a sequence uses gets one tensor, and not one for each.
    `like` is any tensor.
    """
    assert _running.current
    return _running.current.own_sum(edge, like)


def as_tuple(value: Any) -> tuple[Any, ...]:
    return (value,) if value is None or isinstance(value, TensorHandle) else tuple(value)


def _conform(gradient: Value, edge: Edge, source: Node) -> Value:
    """Sums a gradient over the dimensions that were broadcast, and converts and moves it."""
    if gradient._shape != edge.shape:
        try:
            gradient = gradient.sum_to_size(edge.shape)
        except RuntimeError:
            raise RuntimeError(
                f"Function {source.name()} returned an invalid gradient - got "
                f"{list(gradient._shape)} but expected shape compatible with {list(edge.shape)}"
            ) from None
    if gradient._device != edge.device:
        gradient = gradient.to(f"cuda:{edge.device - 1}" if edge.device else "cpu")
    return gradient if gradient.dtype is edge.dtype else gradient.to(edge.dtype)


def _run_hooks(node: Node, gradients: list[Any]) -> None:
    for output, hooks in (node._hooks or {}).items():
        for hook in list(hooks.values()) if gradients[output] is not None else ():
            old, new = gradients[output], hook(gradients[output])
            if new is None:
                continue
            if not isinstance(new, TensorHandle):
                raise TypeError(f"expected Variable, but hook returned '{type(new).__name__}'")
            gradients[output] = new
            if (gradients[output].dtype, gradients[output]._shape) != (old.dtype, old._shape):
                name = getattr(hook, "__name__", hook)
                raise RuntimeError(f"hook '{name}' has changed the size or type of value")


def _leading_to(roots: Iterable[Node], targets: set[Node]) -> set[Node]:
    """The nodes that have a path of one edge or more to a target."""
    seen = set(roots)
    stack = list(seen)
    while stack:
        for edge in stack.pop()._edges:
            if edge and edge.node not in seen:
                seen.add(edge.node)
                stack.append(edge.node)
    leading: set[Node] = set()
    for node in sorted(seen, key=lambda node: node._serial):
        if any(edge and (edge.node in targets or edge.node in leading) for edge in node._edges):
            leading.add(node)
    return leading


class _Pass:
    """One run. With `slots`, it collects their gradients and leaves every `.grad` alone."""

    def __init__(self, retain_graph: bool, records: bool, slots: Sequence[Slot] | None) -> None:
        self._retain_graph, self._records = retain_graph, records
        self._targets = None if slots is None else {node for node, _ in slots}
        self._pending: dict[Node, list[Any]] = {}
        self._queue: list[tuple[int, Node]] = []
        # The pending sums that nothing else refers to. They grow in place, and may become `.grad`.
        self._own: set[Slot] = set()
        self.collected: dict[Node, list[Any]] = {}

    def _start(self, node: Node) -> list[Any]:
        sums = self._pending[node] = [None] * node._outputs
        heapq.heappush(self._queue, (-node._serial, node))
        return sums

    def _send(self, edge: Edge, gradient: Value) -> None:
        node, output = edge.node, edge.output
        sums = self._pending.get(node) or self._start(node)
        if sums[output] is None:
            sums[output] = gradient
        elif (node, output) in self._own:
            sums[output] += gradient
        else:
            sums[output] = sums[output] + gradient
            if not self._records:
                self._own.add((node, output))

    def own_sum(self, edge: Edge, like: Value) -> Value:
        node, output = edge.node, edge.output
        sums = self._pending.get(node) or self._start(node)
        if (node, output) not in self._own:
            self._own.add((node, output))
            if sums[output] is None:
                sums[output] = like._filled(edge.shape, edge.dtype, 0, edge.device)
            else:
                sums[output] = sums[output].clone()
        total: Value = sums[output]
        return total

    def run(self, seeds: Sequence[tuple[Edge, Value]]) -> None:
        for edge, gradient in seeds:
            self._send(edge, _conform(gradient, edge, edge.node))
        targets = self._targets
        leading = set() if targets is None else _leading_to(self._pending, targets)
        while self._queue:
            node = heapq.heappop(self._queue)[1]
            gradients = self._pending.pop(node)
            if node._hooks:
                self._own.discard((node, 0))  # a hook may keep what it is given
                _run_hooks(node, gradients)
            if targets is not None:
                self._step_toward(targets, leading, node, gradients)
            elif type(node) is AccumulateGrad:
                node.deliver(gradients[0], (node, 0) in self._own)
            else:
                self._keep_retained(node, gradients)
                self._step(node, gradients, node._edges)

    def _step_toward(
        self, targets: set[Node], leading: set[Node], node: Node, gradients: list[Any]
    ) -> None:
        if node in targets:
            self.collected[node] = gradients
        if node in leading:
            wanted = [
                edge if edge and (edge.node in leading or edge.node in targets) else None
                for edge in node._edges
            ]
            self._step(node, gradients, wanted)

    @staticmethod
    def _keep_retained(node: Node, gradients: list[Any]) -> None:
        if node._retained:
            for output, reference in node._retained.items():
                if (tensor := reference()) is not None and gradients[output] is not None:
                    tensor._accumulate(gradients[output])

    def _step(self, node: Node, gradients: list[Any], wanted: Sequence[Edge | None]) -> None:
        results = node._backward(gradients, wanted)
        if not self._retain_graph:
            node._release()
        for edge, result in zip(wanted, results, strict=True):
            if edge and result is not None:
                self._send(edge, _conform(result, edge, node))


def _seeds(outputs: Any, gradients: Any) -> list[tuple[Edge, Value]]:
    outputs = as_tuple(outputs)
    gradients = (None,) * len(outputs) if gradients is None else as_tuple(gradients)
    if len(gradients) != len(outputs):
        raise RuntimeError(f"got {len(outputs)} tensors and {len(gradients)} gradients")
    seeds = []
    for position, (output, gradient) in enumerate(zip(outputs, gradients, strict=True)):
        if (edge := output._edge()) is None:
            raise RuntimeError(
                f"element {position} of tensors does not require grad and does not have a grad_fn"
            )
        if gradient is None:
            if output.numel() != 1:
                raise RuntimeError("grad can be implicitly created only for scalar outputs")
            gradient = output._filled(edge.shape, edge.dtype, 1, edge.device)
        elif not hasattr(gradient, "_edge"):
            raise TypeError(
                f"gradients can be either Tensors or None, but got {type(gradient).__name__}"
            )
        elif gradient._shape != edge.shape:
            raise RuntimeError(
                f"Mismatch in shape: grad_output[{position}] has a shape of {gradient.shape} and "
                f"output[{position}] has a shape of {output.shape}."
            )
        seeds.append((edge, gradient))
    return seeds


def _differentiate(
    outputs: Any, gradients: Any, inputs: Any, retain_graph: bool | None, create_graph: bool
) -> list[Any]:
    seeds, slots = _seeds(outputs, gradients), None
    if inputs is not None:
        if not inputs:
            raise RuntimeError("`inputs` argument cannot be empty.")
        edges = [tensor._edge() for tensor in inputs]
        if not all(edges):
            raise RuntimeError("One of the differentiated Tensors does not require grad")
        slots = [(edge.node, edge.output) for edge in edges]
    run = _Pass(create_graph if retain_graph is None else retain_graph, create_graph, slots)
    outer, _running.current = _running.current, run
    try:
        with GradMode(create_graph):
            run.run(seeds)
    finally:
        _running.current = outer
    return [run.collected[node][i] if node in run.collected else None for node, i in slots or ()]


def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: Any = None,
) -> None:
    """Adds the gradients of `tensors` to `.grad` of their leaves, or only of `inputs`."""
    chosen = None if inputs is None else list(dict.fromkeys(as_tuple(inputs)))
    is_outermost = _running.callbacks is None
    callbacks = _running.callbacks = {} if _running.callbacks is None else _running.callbacks
    try:
        gradients = _differentiate(tensors, grad_tensors, chosen, retain_graph, create_graph)
        for tensor, gradient in zip(chosen or (), gradients, strict=True):
            if gradient is not None:
                with GradMode(create_graph):
                    tensor._accumulate(gradient)
    finally:
        if is_outermost:
            _running.callbacks = None
    for callback in callbacks if is_outermost else ():
        callback()


def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    *,
    materialize_grads: bool = False,
) -> tuple[Any, ...]:
    """The gradients of `outputs` with respect to `inputs`. No `.grad` changes."""
    inputs = as_tuple(inputs)
    gradients = _differentiate(outputs, grad_outputs, inputs, retain_graph, create_graph)
    for position, tensor in enumerate(inputs):
        if gradients[position] is not None:
            continue
        if materialize_grads:
            gradients[position] = tensor.new_zeros(tensor._shape, requires_grad=create_graph)
        elif not allow_unused:
            raise RuntimeError(
                f"The differentiated Tensor at index {position} appears to not have been used in "
                "the graph. Set allow_unused=True if this is the desired behavior."
            )
    return tuple(gradients)
