"""Calls a module with its hooks around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from luatorch._autograd.graph import tracks
from luatorch._tensor import Tensor
from luatorch.autograd._function import Function


@dataclass(frozen=True)
class Hook:
    moment: str  # "before", "after" or "backward"
    function: Callable[..., Any]
    with_kwargs: bool = False

    def __call__(self, module: Any, args: Any, kwargs: Any, *output: Any) -> Any:
        return self.function(module, args, *[kwargs] * self.with_kwargs, *output)


class _Tap(Function):
    """Passes tensors on, and shows `observe` all of their gradients at once."""

    @staticmethod
    def forward(ctx: Any, observe: Callable[..., Any], *tensors: Tensor) -> Any:
        ctx.observe = observe
        ctx.set_materialize_grads(False)
        return tensors

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        return None, *ctx.observe(gradients)


def _tapped(values: Sequence[Any], observe: Callable[..., Any]) -> tuple[Any, ...]:
    """`observe` takes and returns a gradient, or None, for each of the values."""
    places = [i for i, value in enumerate(values) if tracks(value)]

    def among(others: Sequence[Any], found: Sequence[Any]) -> tuple[Any, ...]:
        by_place = dict(zip(places, found, strict=True))
        return tuple(by_place.get(i, other) for i, other in enumerate(others))

    blanks = [None] * len(values)

    def observe_some(gradients: Sequence[Any]) -> list[Any]:
        changed = observe(among(blanks, gradients))
        return [changed[i] for i in places]

    return among(values, _Tap.apply(observe_some, *[values[i] for i in places]))


def _with_backward_hooks(
    module: Any, hooks: list[Hook], forward: Callable[..., Any], args: Any
) -> Any:
    grad_output: tuple[Any, ...] = ()
    constant_inputs = None if tracks(*args) else (None,) * len(args)

    def at_inputs(grad_input: tuple[Any, ...]) -> tuple[Any, ...]:
        for hook in hooks:
            if (replacement := hook.function(module, grad_input, grad_output)) is None:
                continue
            if len(replacement) != len(grad_input):
                raise RuntimeError(
                    "Backward hook returned an invalid number of grad_input, got "
                    f"{len(replacement)}, but expected {len(grad_input)}"
                )
            grad_input = tuple(replacement)
        return grad_input

    def at_outputs(gradients: tuple[Any, ...]) -> tuple[Any, ...]:
        nonlocal grad_output
        grad_output = gradients
        if constant_inputs is not None:
            at_inputs(constant_inputs)
        return gradients

    output = forward(*_tapped(args, at_inputs))
    if isinstance(output, tuple):
        return getattr(output, "_make", tuple)(_tapped(output, at_outputs))
    return _tapped((output,), at_outputs)[0]


def call_with_hooks(module: Any, hooks: list[Hook], args: Any, kwargs: Any) -> Any:
    for hook in hooks:
        if hook.moment == "before" and (changed := hook(module, args, kwargs)) is not None:
            if hook.with_kwargs:
                args, kwargs = changed
            else:
                args = changed if isinstance(changed, tuple) else (changed,)

    def forward(*inputs: Any) -> Any:
        output = module.forward(*inputs, **kwargs)
        for hook in hooks:
            if hook.moment == "after":
                changed = hook(module, inputs, kwargs, output)
                output = output if changed is None else changed
        return output

    backward = [hook for hook in hooks if hook.moment == "backward"]
    return _with_backward_hooks(module, backward, forward, args) if backward else forward(*args)
