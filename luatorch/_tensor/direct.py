"""Elementwise ops in their usual case, where no operand is converted, broadcast or scaled.

On small tensors the way to the kernel is most of an op's time, so this one is straight: no loops,
and a node whose rules belong to its class.
"""

from collections.abc import Callable, Container, Sequence
from typing import Any, ClassVar

from luatorch._autograd.graph import (
    Edge,
    Gradients,
    Node,
    Saved,
    already_freed,
    next_serial,
    require_version,
    shown_name,
)
from luatorch._autograd.mode import state
from luatorch._native.core import result_for
from luatorch._tensor.tensor import Tensor

# A gradient rule, and the positions in (x, y, z, out) of the values that it takes.
Rules = Sequence[tuple[Callable[..., Any], list[int]]]
Binary = Callable[[Tensor, Any], Any]
X, Y, OUT = 0, 1, -1


class _DirectNode(Node):
    """Keeps x, y and the result, or None where no rule needs one, and the versions of x and y."""

    _RULES: ClassVar[Rules]
    _kept: tuple[Any, Any, Saved | None, int, int] | None
    __init__ = object.__init__

    def _backward(self, gradients: Gradients, wanted: Sequence[Edge | None]) -> Gradients:
        if self._kept is None:
            raise already_freed()
        return [
            rule(gradients[0], *map(self._value, needs)) if edge else None
            for (rule, needs), edge in zip(self._RULES, wanted, strict=True)
        ]

    def _value(self, position: int) -> Any:
        kept: Any = self._kept
        if position == OUT:
            return kept[2].unpack(self)
        if isinstance(value := kept[position], Tensor):
            require_version(value, value._version, kept[3 + position], self)
        return value

    def _release(self) -> None:
        if self._kept and not (self._kept[0] is self._kept[1] is self._kept[2] is None):
            self._kept = None


def _recorder(name: str, rules: Rules) -> Callable[[Tensor, Tensor, Any, Edge | None], None]:
    """Gives `record(out, x, y, y's edge)`. A unary op has no y, and a number has no edge."""
    node_class = type(shown_name(name), (_DirectNode,), {"_RULES": rules})
    is_unary = len(rules) == 1

    def keeps(*has_edge: bool) -> tuple[bool, ...]:
        needed = {p for (_, needs), has in zip(rules, has_edge, strict=False) if has for p in needs}
        return tuple(position in needed for position in (X, Y, OUT))

    for_x, for_y, for_both = keeps(True, False), keeps(False, True), keeps(True, True)

    def record(out: Tensor, x: Tensor, y: Any, y_edge: Edge | None) -> None:
        x_edge = x._edge()
        if x_edge is y_edge:  # neither has one
            return
        keeps_x, keeps_y, keeps_out = for_x if y_edge is None else for_both if x_edge else for_y
        node = node_class()
        node._edges = (x_edge,) if is_unary else (x_edge, y_edge)
        node._serial = next_serial()
        node._kept = (
            x if keeps_x else None,
            y if keeps_y else None,
            Saved(out, 0) if keeps_out else None,
            x._counter[0] if x._counter else 0,
            y._counter[0] if keeps_y and isinstance(y, Tensor) and y._counter else 0,
        )
        out._node, out._requires_grad = node, True

    return record


def unary(
    name: str, rules: Rules, dtypes: Container[Any], kernel: Any, general: Any
) -> Callable[..., Any]:
    """`general(x)`, but straight for these types."""
    record = _recorder(name, rules)

    def apply(x: Tensor) -> Any:
        if (out := result_for(Tensor, x, x)) is None or x.dtype not in dtypes:
            return general(x)
        kernel(out, x)
        if (x._requires_grad or x._root is not None) and rules and state.enabled:
            record(out, x, None, None)
        return out

    return apply


def binary(
    name: str,
    rules: Rules,
    dtypes: Container[Any],
    kernels: tuple[Any, Any],
    is_scaled: bool,
    general: Binary,
) -> Binary:
    """`general(x, y)`, but straight for these types. `kernels` take a tensor and a number as y."""
    record, (kernel, number_kernel) = _recorder(name, rules), kernels

    def with_number(x: Tensor, y: Any) -> Any:
        is_direct = number_kernel and type(y) in (float, int) and isinstance(x, Tensor)
        if not is_direct or x.dtype not in dtypes or (out := result_for(Tensor, x, x)) is None:
            return general(x, y)
        number_kernel(out, x, y)
        if (x._requires_grad or x._root is not None) and rules and state.enabled:
            record(out, x, y, None)
        return out

    def apply(x: Tensor, y: Any) -> Any:
        if (out := result_for(Tensor, x, y)) is None or x.dtype not in dtypes:
            return with_number(x, y)
        if is_scaled:
            kernel(out, x, 1.0, y)
        else:
            kernel(out, x, y)
        may_track = (
            x._requires_grad or y._requires_grad or x._root is not None or y._root is not None
        )
        if may_track and rules and state.enabled:
            record(out, x, y, y._edge())
        return out

    return apply
