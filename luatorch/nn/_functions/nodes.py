"""Ways to make a native kernel one node of the graph, and the checks that kernels share."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from luatorch._autograd.engine import grad
from luatorch._autograd.graph import Gradients, Node, Saved, already_freed, record
from luatorch._tensor import Tensor

Wanted = Sequence[Any]  # An Edge for each input that needs a gradient, and None for the others.


class Fused(Node):
    """A node whose kernels find the gradients of all its inputs together."""

    def __init__(self, inputs: Sequence[Tensor | None], *values: Any) -> None:
        super().__init__([None if x is None else x._edge() for x in inputs])
        self._saved: list[Any] | None = [Saved(v) if isinstance(v, Tensor) else v for v in values]

    _differentiate: Callable[..., Gradients]
    """Takes the gradients, the wanted edges, and the values."""

    def _backward(self, gradients: Gradients, wanted: Wanted) -> Gradients:
        if self._saved is None:
            raise already_freed()
        values = [v.unpack(self) if type(v) is Saved else v for v in self._saved]
        return self._differentiate(gradients, wanted, *values)

    def _release(self) -> None:
        self._saved = None


def recorded_gradients(
    composed: Callable[..., Sequence[Tensor]],
    inputs: Sequence[Any],
    gradients: Gradients,
    wanted: Wanted,
) -> Gradients:
    """For `create_graph`: differentiates the op as it is composed from ordinary ones."""
    # Fresh nodes, because one input may have been computed from another.
    inputs = [x.view_as(x) if edge else x for x, edge in zip(inputs, wanted, strict=True)]
    pairs = zip(composed(*inputs), gradients, strict=True)
    outputs, seeds = zip(*[pair for pair in pairs if pair[1] is not None], strict=True)
    chosen = [x for x, edge in zip(inputs, wanted, strict=True) if edge]
    found = iter(grad(outputs, chosen, seeds, create_graph=True, allow_unused=True))
    return [next(found) if edge else None for edge in wanted]


Map = Callable[..., Tensor]


def linear_map(name: str, forward: Map, adjoint: Map, x: Tensor, *values: Any) -> Tensor:
    """`forward(x, *values)`, linear in `x`. It and its adjoint differentiate each other."""
    return record_linear(forward(x, *values), name, forward, adjoint, x, *values)


def record_linear(
    out: Tensor, name: str, forward: Map, adjoint: Map, x: Tensor, *values: Any
) -> Tensor:
    return record(out, name, (x, functools.partial(linear_map, name, adjoint, forward), *values))


def result_of(kernel: Callable[..., Any], like: Tensor, *arguments: Any) -> Tensor:
    """Calls a kernel that takes its result first."""
    out = Tensor._blank(like.dtype)
    kernel(out, *arguments)
    return out


def per_axis(value: Any, rank: int, name: str) -> tuple[int, ...]:
    """An integer for each axis, given as many or one for all."""
    is_several = isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0
    values = tuple(map(operator.index, value if is_several else (value,)))
    if len(values) not in (1, rank):
        raise RuntimeError(f"expected {name} to be one integer or {rank} of them, but got {value}")
    return values * (rank // len(values))


def require_planes(name: str, x: Tensor, rank: int) -> None:
    """Channels with `rank` axes each, in a batch or not."""
    if not isinstance(x, Tensor):
        raise TypeError(f"{name}(): argument 'input' must be Tensor, not {type(x).__name__}")
    if x.ndim - rank not in (1, 2):
        raise RuntimeError(
            f"Expected {rank + 1}D (unbatched) or {rank + 2}D (batched) input to {name}, but got "
            f"input of size: {list(x._shape)}"
        )


def require_same_type(x: Tensor, **others: Tensor | None) -> None:
    for name, other in others.items():
        if other is not None and other.dtype is not x.dtype:
            raise RuntimeError(
                f"Input type ({x.dtype}) and {name} type ({other.dtype}) should be the same"
            )


def for_each_rank(name: str, make: Callable[[int], Map]) -> list[Map]:
    """The functions `name`1d, `name`2d and `name`3d."""
    functions = [make(rank) for rank in (1, 2, 3)]
    for rank, function in enumerate(functions, 1):
        function.__name__ = function.__qualname__ = f"{name}{rank}d"
        function.__module__ = "luatorch.nn.functional"
    return functions
