"""Gradient clipping, and parameters as one vector."""

import math
from collections.abc import Iterable
from typing import Any

from luatorch._autograd.mode import no_grad
from luatorch._tensor import Tensor
from luatorch._tensor.factories import zeros
from luatorch._tensor.joining import cat, stack

__all__ = ["clip_grad_norm_", "clip_grad_value_", "parameters_to_vector", "vector_to_parameters"]


def _gradients(parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    tensors = [parameters] if isinstance(parameters, Tensor) else parameters
    return [x.grad for x in tensors if x.grad is not None]


@no_grad()
def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scales the gradients down to a joint norm of `max_norm`. Returns the norm that they had."""
    gradients, power = _gradients(parameters), float(norm_type)
    total: Tensor = (
        stack([g.norm(power) for g in gradients]).norm(power) if gradients else zeros(())
    )
    if error_if_nonfinite and not math.isfinite(total):
        raise RuntimeError(
            f"The total norm of order {power} for gradients from `parameters` is non-finite, so "
            "it cannot be clipped."
        )
    if total.is_cuda:  # where reading the norm would mean waiting for it
        factor: Any = (float(max_norm) / (total + 1e-6)).clamp(max=1)
    elif (factor := float(max_norm) / (float(total) + 1e-6)) >= 1:
        return total
    for gradient in gradients:
        gradient.mul_(factor)
    return total


@no_grad()
def clip_grad_value_(
    parameters: Tensor | Iterable[Tensor], clip_value: float, foreach: bool | None = None
) -> None:
    """Limits each element of the gradients to [-clip_value, clip_value]."""
    for gradient in _gradients(parameters):
        gradient.clamp_(-clip_value, clip_value)


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    return cat([x.reshape(-1) for x in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Copies consecutive parts of the vector into the parameters."""
    tensors = list(parameters)
    for x, part in zip(tensors, vec.detach().split([x.numel() for x in tensors]), strict=True):
        x.detach().copy_(part.view_as(x))
