"""The graph that ops record. References only point from results to inputs, so it has no cycles.

An op describes each differentiable input as `(input, rule, *values)`. Backward calls
`rule(gradient, *values)`, and sums the result over broadcast dimensions. Tensors that a rule
needs must be among the values, never in its closure: only then are they checked and freed.
"""

import functools
import itertools
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from luatorch._autograd.mode import state
from luatorch._autograd.value import Value
from luatorch._native.handles import TensorHandle

Hooks = dict[object, Callable[..., Any]]
Rule = tuple[Callable[..., Any], list[Any]]
Gradients = Sequence[Any]  # A tensor or None for each result, or for each edge.
V = TypeVar("V", bound=Value)

next_serial = itertools.count().__next__


@dataclass(slots=True)
class Edge:
    """Where a gradient goes, and the shape, type and device that it must have."""

    node: "Node"
    output: int
    shape: tuple[int, ...]
    dtype: Any
    device: int


class Node:
    """One step of backward: a tensor's `grad_fn`."""

    _edges: Sequence[Edge | None]
    _outputs = 1
    _hooks: dict[int, Hooks] | None = None
    _retained: "dict[int, weakref.ref[Any]] | None" = None

    def __init__(self, edges: Sequence[Edge | None]) -> None:
        self._edges = edges
        # A node is younger than those it points to, which gives backward its order.
        self._serial = next_serial()

    def name(self) -> str:
        return type(self).__name__

    @property
    def next_functions(self) -> tuple[tuple["Node | None", int], ...]:
        return tuple((edge.node, edge.output) if edge else (None, 0) for edge in self._edges)

    def __repr__(self) -> str:
        return f"<{self.name()} object at {id(self):#x}>"

    def _backward(self, gradients: Gradients, wanted: Sequence[Edge | None]) -> Gradients:
        """The gradient along each edge; any value will do where `wanted` has None."""
        raise NotImplementedError

    def _release(self) -> None:
        """Frees what was saved for backward."""


class AccumulateGrad(Node):
    """The end of the graph at a leaf, which holds it weakly."""

    _edges = ()
    variable: Any

    def deliver(self, gradient: Value, is_spare: bool) -> None:
        if self.variable._requires_grad:
            self.variable._accumulate(gradient, is_spare)


def require_version(tensor: Value, version: int, expected: int, node: Node) -> None:
    if version != expected:
        raise RuntimeError(
            "one of the variables needed for gradient computation has been modified by an "
            f"inplace operation: [{tensor.type()} {list(tensor._shape)}], which "
            f"{node.name()} needs, is at version {version}; expected version {expected} instead."
        )


class Saved:
    """A tensor kept for backward, with the version that it had."""

    __slots__ = ("_counter", "_output", "_tensor", "_version")

    def __init__(self, tensor: Value, output: int | None = None) -> None:
        """`output` says which result of the saving node the tensor is, if it is one."""
        self._counter = tensor._shared_counter()
        self._version = self._counter[0]
        self._output = output
        # A result points to its node, so the node must not point back.
        self._tensor: Value = tensor if output is None else tensor.detach()

    def unpack(self, node: Node) -> Any:
        tensor = self._tensor
        require_version(tensor, self._counter[0], self._version, node)
        if self._output is not None and state.enabled and tensor.dtype.is_floating_point:
            tensor = tensor.detach()
            tensor._attach(node, self._output)
        return tensor


def already_freed() -> RuntimeError:
    return RuntimeError(
        "Trying to backward through the graph a second time (or directly access saved tensors "
        "after they have already been freed). Pass retain_graph=True to the first call."
    )


class RuleNode(Node):
    """A built-in op, with a rule for each input that requires a gradient."""

    _rules: list[Rule | None] | None
    _saves: bool

    def _backward(self, gradients: Gradients, wanted: Sequence[Edge | None]) -> Gradients:
        if self._rules is None:
            raise already_freed()
        gradient = gradients[0] if self._outputs == 1 else gradients
        results: list[Any] = []
        for entry, edge in zip(self._rules, wanted, strict=True):
            if entry is None or edge is None:
                results.append(None)
            else:
                values = [v.unpack(self) if type(v) is Saved else v for v in entry[1]]
                results.append(entry[0](gradient, *values))
        return results

    def _release(self) -> None:
        if self._saves:
            self._rules = None


def shown_name(name: str) -> str:
    """PyTorch's names: "Sum" is shown as SumBackward0, and "Sum1" as SumBackward1."""
    if name == "CopySlices":
        return name
    return f"{name[:-1]}Backward1" if name.endswith("1") and name != "Expm1" else f"{name}Backward0"


@functools.cache
def _node_class(name: str) -> type[RuleNode]:
    return type(shown_name(name), (RuleNode,), {})


def tracks(*values: Any) -> bool:
    """Whether an op on these values must be recorded."""
    if state.enabled:
        for value in values:
            if isinstance(value, TensorHandle):
                tensor: Any = value
                if tensor._requires_grad or (tensor._root is not None and tensor.requires_grad):
                    return True
    return False


def edge_of(value: Any) -> Edge | None:
    """Where the gradient of a tensor goes. An Edge stands for itself, and a number has none."""
    if isinstance(value, TensorHandle):
        return value._edge()  # type: ignore[attr-defined, no-any-return]
    return value if type(value) is Edge else None


def make_node(name: str, out: Any, inputs: Sequence[Sequence[Any]]) -> RuleNode:
    """`inputs` are as described above, and `out` is the result if a rule may need it."""
    edges: list[Edge | None] = []
    rules: list[Rule | None] = []
    saves = False
    for source, rule, *values in inputs:
        edges.append(edge := edge_of(source))
        rules.append((rule, values) if edge else None)
        for position, value in enumerate(values if edge else ()):
            saves = True
            if isinstance(value, TensorHandle):
                values[position] = Saved(value, 0 if value is out else None)  # type: ignore[arg-type]
    node = _node_class(name)(edges)
    node._rules, node._saves = rules, saves
    return node


def record(out: V, name: str, *inputs: Sequence[Any]) -> V:
    """Makes `out` the result of an op, if any input needs a gradient."""
    if state.enabled and out.dtype.is_floating_point and tracks(*[entry[0] for entry in inputs]):
        out._attach(make_node(name, out, inputs))
    return out


def record_many(outs: Sequence[Value], name: str, *inputs: Sequence[Any]) -> None:
    """For an op with several results. Rules get a list, with None for an unused result."""
    node = make_node(name, None, inputs)
    node._outputs = len(outs)
    for position, out in enumerate(outs):
        out._attach(node, position)


def record_write(target: V, name: str, *inputs: Sequence[Any]) -> V:
    """`record`, for an op that has changed `target`. It follows `target._before_write`."""
    target._count_write()
    if state.enabled and target.dtype.is_floating_point and tracks(*[e[0] for e in inputs]):
        target._rewrite(make_node(name, target, inputs))
    return target


def identity(gradient: V) -> V:
    return gradient


def zero(gradient: Value) -> Any:
    return gradient.new_zeros(gradient._shape)
