"""Ops whose forward and backward the user writes."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from luatorch._autograd.graph import (
    Edge,
    Gradients,
    Node,
    Saved,
    already_freed,
    edge_of,
    make_node,
    tracks,
)
from luatorch._autograd.mode import state
from luatorch._tensor.tensor import Tensor


def _position(value: Any, values: Sequence[Any]) -> int | None:
    return next((i for i, other in enumerate(values) if other is value), None)


class FunctionCtx(Node):
    """The `ctx` of one call of a Function, and the `grad_fn` of its results."""

    _function: ClassVar[type["Function"]]
    _to_save: tuple[Any, ...] = ()
    _saved: Sequence[Saved | None] | None = ()
    _dirty: tuple[Tensor, ...] = ()
    _constant: tuple[Tensor, ...] = ()
    _materializes = True
    _layouts: Sequence[tuple[Any, Any, int, int] | None] = ()

    def __init__(self, edges: Sequence[Edge | None]) -> None:
        super().__init__(edges)
        self.needs_input_grad = tuple(edge is not None for edge in edges)

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keeps tensors for `saved_tensors`, which raises if one has been changed since."""
        for position, tensor in enumerate(tensors):
            if tensor is not None and not isinstance(tensor, Tensor):
                raise TypeError(
                    f"save_for_backward can only save variables, but argument {position} is of "
                    f"type {type(tensor).__name__}"
                )
        self._to_save = tensors

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        if self._saved is None:
            raise already_freed()
        return tuple(saved and saved.unpack(self) for saved in self._saved)

    def mark_dirty(self, *tensors: Tensor) -> None:
        """Names the inputs that forward has changed in place. It must return them."""
        self._dirty = tensors

    def mark_non_differentiable(self, *tensors: Tensor) -> None:
        self._constant = tensors

    def set_materialize_grads(self, value: bool) -> None:
        """With False, backward gets None in place of zeros for a result that was not used."""
        self._materializes = value

    def _adopt(self, result: Any, position: int, earlier: Sequence[Any]) -> Any:
        """Makes this node the history of a result. `earlier` are tensors that keep their own."""
        if not isinstance(result, Tensor) or not result.dtype.is_floating_point:
            return result
        if _position(result, self._dirty) is not None:
            result._require_rewritable()
            result._rewrite(self, position)
            return result
        if self._constant and _position(result, self._constant) is not None:
            return result.detach() if result._requires_grad else result
        if result._requires_grad or result._root is not None or any(result is e for e in earlier):
            result = result.detach()
            # A change to a view of an input would bypass `backward`, so it is refused.
            counters = [getattr(value, "_counter", None) for value in earlier]
            result._made_without_grad = _position(result._counter, counters) is not None
        result._attach(self, position)
        return result

    def _connect(self, results: tuple[Any, ...], arguments: Sequence[Any]) -> tuple[Any, ...]:
        if any(_position(tensor, results) is None for tensor in self._dirty):
            raise RuntimeError(
                "Some elements marked as dirty during the forward method were not returned as "
                "output."
            )
        adopted = tuple(self._adopt(result, i, arguments) for i, result in enumerate(results))
        self._outputs = len(results)
        self._layouts = [
            (r._shape, r.dtype, 0, r._device) if isinstance(r, Tensor) else None for r in results
        ]
        own = [r if getattr(r, "_node", None) is self else None for r in adopted]
        self._saved = [None if t is None else Saved(t, _position(t, own)) for t in self._to_save]
        self._to_save = self._dirty = self._constant = ()
        return adopted

    def _backward(self, gradients: Gradients, wanted: Sequence[Edge | None]) -> Gradients:
        if self._materializes:
            gradients = [
                Tensor._filled(*layout) if gradient is None and layout else gradient
                for gradient, layout in zip(gradients, self._layouts, strict=True)
            ]
        self.needs_input_grad = tuple(edge is not None for edge in wanted)
        returned = self._function.backward(self, *gradients)
        results = tuple(returned) if isinstance(returned, tuple | list) else (returned,)
        count = len(wanted)
        if len(results) < count or any(extra is not None for extra in results[count:]):
            raise RuntimeError(
                f"function {self.name()} returned an incorrect number of gradients "
                f"(expected {count}, got {len(results)})"
            )
        for result in results:
            if result is not None and not isinstance(result, Tensor):
                raise TypeError(
                    f"{self.name()} must return Tensors or None, not {type(result).__name__}"
                )
        return results[:count]

    def _release(self) -> None:
        if self._saved:
            self._saved = None


class Function:
    """Subclass it with static methods `forward(ctx, ...)` and `backward(ctx, ...)`; call `apply`.

    A subclass that defines `setup_context(ctx, inputs, output)` has a `forward` without `ctx`.
    """

    _context: ClassVar[type[FunctionCtx]]
    setup_context: ClassVar[Any] = None

    def __init_subclass__(cls) -> None:
        cls._context = type(f"{cls.__name__}Backward", (FunctionCtx,), {"_function": cls})

    @staticmethod
    def forward(*arguments: Any, **keywords: Any) -> Any:
        raise NotImplementedError(
            "You must implement the forward function for custom autograd.Function."
        )

    @staticmethod
    def backward(*arguments: Any, **keywords: Any) -> Any:
        raise NotImplementedError(
            "You must implement the backward function for your custom autograd.Function to use "
            "it with backward mode AD."
        )

    @classmethod
    def apply(cls, *arguments: Any, **keywords: Any) -> Any:
        """Runs `forward` without recording, and records the call as one node."""
        if keywords or cls.setup_context:
            leading = () if cls.setup_context else (None,)
            bound = inspect.signature(cls.forward).bind(*leading, *arguments, **keywords)
            bound.apply_defaults()
            arguments = bound.args[len(leading) :]
        tracked = tracks(*arguments)
        ctx = cls._context([edge_of(value) if tracked else None for value in arguments])
        enabled, state.enabled = state.enabled, False
        try:
            if cls.setup_context:
                returned = cls.forward(*arguments)
                cls.setup_context(ctx, arguments, returned)
            else:
                returned = cls.forward(ctx, *arguments)
        finally:
            state.enabled = enabled
        for tensor in ctx._dirty:
            tensor._count_write()
        if not tracked:
            return returned
        if isinstance(returned, tuple):
            return ctx._connect(returned, arguments)
        return ctx._connect((returned,), arguments)[0]


def _refuse_second_derivative(gradient: Tensor) -> Tensor:
    raise RuntimeError(
        "trying to differentiate twice a function that was marked with @once_differentiable"
    )


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a `backward` that autograd cannot follow, so that a second derivative raises."""

    @functools.wraps(backward)
    def guarded(ctx: FunctionCtx, *gradients: Any) -> Any:
        if not state.enabled:
            return backward(ctx, *gradients)
        state.enabled = False
        try:
            returned = backward(ctx, *gradients)
        finally:
            state.enabled = True
        inputs = [(source, _refuse_second_derivative) for source in (*gradients, *ctx._edges)]
        results = returned if isinstance(returned, tuple) else (returned,)
        results = tuple(None if result is None else result.detach() for result in results)
        for result in results:
            if result is not None:
                result._attach(make_node("Error", None, inputs))
        return results

    return guarded
