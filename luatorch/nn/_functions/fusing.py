"""Functions that have a kernel for each direction, and also a form composed of ordinary ops.

The kernels serve float32 and float64 on the host. The composed form serves every other tensor, and
the gradients that must be differentiated again.
"""

from collections.abc import Callable
from typing import Any

from luatorch._autograd.graph import record, tracks
from luatorch._autograd.mode import state
from luatorch._native.library import kernels
from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.export import require_tensor
from luatorch.nn._functions.nodes import Map, recorded_gradients


def has_kernels(x: Tensor) -> bool:
    return x.dtype in dtypes.NATIVE_FLOATS and not x.is_cuda and 0 not in x._shape


def rule_of(composed: Map, native: Map, position: int = 0) -> Map:
    """The rule for one operand of `composed(*values)`, which `native(g, *values)` computes."""

    def rule(g: Tensor, *values: Any) -> Tensor:
        if not state.enabled:
            return native(g, *values)
        wanted = [place == position for place in range(len(values))]
        found: Any = recorded_gradients(lambda *v: [composed(*v)], values, [g], wanted)
        return found[position]  # type: ignore[no-any-return]

    return rule


def applied(function: Callable[[Tensor], Tensor], x: Tensor, inplace: bool) -> Tensor:
    return x.copy_(function(x.clone() if tracks(x) else x)) if inplace else function(x)


class Activation:
    """The kernels of this name in activations.simd.cpp. `composed` takes x and two settings."""

    def __init__(self, name: str, node_name: str, composed: Map) -> None:
        self._name, self._node_name, self._composed = name, node_name, composed
        self._forward = getattr(kernels, f"activation_{name}")
        self._backward = getattr(kernels, f"activation_{name}_backward")
        self._rule = rule_of(composed, self._gradient)

    def __call__(self, x: Tensor, a: float = 0, b: float = 0, inplace: bool = False) -> Tensor:
        require_tensor(self._name, "input", x)
        if x.dtype is dtypes.float16:
            return applied(lambda x: self(x.float(), a, b).half(), x, inplace)
        if not has_kernels(x):
            return applied(lambda x: self._composed(x, a, b), x, inplace)
        if not inplace:
            self._forward(out := Tensor._blank(x.dtype, x._scalar), x, a, b)
            return record(out, self._node_name, (x, self._rule, x, a, b))
        if x._before_write():
            return x.copy_(self(x.clone(), a, b))
        self._forward(x, x, a, b)
        x._count_write()
        return x

    def _gradient(self, g: Tensor, x: Tensor, a: float, b: float) -> Tensor:
        self._backward(out := Tensor._blank(x.dtype, x._scalar), g, x, a, b)
        return out
