"""Normalisation. Layers, groups and instances are channels to the batch normalisation kernel."""

import math
from collections.abc import Sequence
from typing import Any

from luatorch._autograd.engine import running_sum
from luatorch._autograd.graph import Gradients, tracks
from luatorch._autograd.mode import state
from luatorch._native.library import thnn
from luatorch._tensor import Tensor
from luatorch.nn._functions.nodes import Fused, Wanted, recorded_gradients, require_same_type


def _affine(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


def _by_channel(x: Tensor, *vectors: Tensor | None) -> list[Any]:
    return [None if v is None else v.view(-1, *[1] * (x.ndim - 2)) for v in vectors]


class NativeBatchNormBackward0(Fused):
    """`statistics` are the batch's mean and inverse deviation, or the running mean and variance."""

    def _differentiate(
        self, gradients: Any, wanted: Wanted, x: Tensor, weight: Any, *rest: Any
    ) -> Gradients:
        training, eps, *statistics = rest

        def composed(x: Tensor, weight: Any) -> list[Tensor]:
            others = [0, *range(2, x.ndim)]
            moments = (x.mean(others), x.var(others, unbiased=False)) if training else statistics
            mean, variance, gain = _by_channel(x, *moments, weight)
            return [_affine((x - mean) * (variance + eps).rsqrt(), gain, None)]

        if state.enabled:
            found = [None, None]
            if any(wanted[:2]):
                found = recorded_gradients(composed, (x, weight), gradients, wanted[:2])  # type: ignore[assignment]
            return *found, gradients[0].sum([0, *range(2, x.ndim)])
        grad_x = wanted[0] and Tensor._blank(x.dtype)
        results = grad_x, *[edge and running_sum(edge, x) for edge in wanted[1:]]
        both = (None, None, *statistics) if training else (*statistics, None, None)
        thnn.BatchNormalization_backward(x, gradients[0], *results, weight, *both, training, 1, eps)
        return grad_x, None, None


def _normalized(
    x: Tensor,
    running: Sequence[Any],
    affine: Sequence[Any],
    training: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    out = Tensor._blank(x.dtype)
    batch = (Tensor._blank(x.dtype), Tensor._blank(x.dtype)) if training else (None, None)
    thnn.BatchNormalization_updateOutput(x, out, *affine, *running, *batch, training, momentum, eps)
    for statistic in running:
        if training and statistic is not None:
            statistic._count_write()
    if tracks(x, *affine):
        statistics = batch if training else running
        out._attach(
            NativeBatchNormBackward0((x, *affine), x, affine[0], training, eps, *statistics)
        )
    return out


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises each channel. Training uses the batch's moments, and updates the running ones."""
    shape = input._shape
    if training and math.prod(shape[:1] + shape[2:]) == 1:
        raise ValueError(
            f"Expected more than 1 value per channel when training, got input size {input.shape}"
        )
    require_same_type(input, weight=weight, running_mean=running_mean)
    return _normalized(input, (running_mean, running_var), (weight, bias), training, momentum, eps)


def _standardized(x: Tensor, runs: int, eps: float) -> Tensor:
    """Gives each of so many consecutive runs of elements the mean 0 and the variance 1."""
    rows = x.reshape(1, runs, x.numel() // max(runs, 1))
    return _normalized(rows, (None, None), (None, None), True, 0, eps).view(x._shape)


def _require_affine(x: Tensor, shape: tuple[int, ...], **tensors: Tensor | None) -> None:
    require_same_type(x, **tensors)
    for name, tensor in tensors.items():
        if tensor is not None and tensor._shape != shape:
            raise RuntimeError(
                f"Expected {name} to be of shape {list(shape)}, but got {list(tensor._shape)}"
            )


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises over the last dimensions, which have the given sizes."""
    sizes = tuple(normalized_shape)
    if not sizes or input._shape[-len(sizes) :] != sizes:
        raise RuntimeError(
            f"Given normalized_shape={list(sizes)}, expected input with shape "
            f"[*, {', '.join(map(str, sizes))}], but got input of size{list(input._shape)}"
        )
    _require_affine(input, sizes, weight=weight, bias=bias)
    return _affine(_standardized(input, math.prod(input._shape[: -len(sizes)]), eps), weight, bias)


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises each sample's channels in so many groups."""
    if input.ndim < 2 or num_groups < 1 or input.size(1) % num_groups:
        raise RuntimeError(
            "Expected number of channels in input to be divisible by num_groups, but got input of "
            f"shape {list(input._shape)} and num_groups={num_groups}"
        )
    _require_affine(input, input._shape[1:2], weight=weight, bias=bias)
    standard = _standardized(input, len(input) * num_groups, eps)
    return _affine(standard, *_by_channel(input, weight, bias))


def normalize(input: Tensor, p: float = 2.0, dim: Any = 1, eps: float = 1e-12) -> Tensor:
    """Divides by the p-norm along `dim`, or by `eps` if that is larger."""
    return input / input.norm(p, dim, keepdim=True).clamp_min(eps)
