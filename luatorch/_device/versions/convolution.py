"""Convolution and normalisation."""

import functools
from typing import Any

import torch

from luatorch._device.engine import Array
from luatorch._device.operands import Result, Sizes, require, shaped, store, view
from luatorch._device.table import thnn, version

aten = torch.ops.aten
_convolution_backward = aten.convolution_backward.default
_batch_norm_backward = aten.native_batch_norm_backward.default


@functools.lru_cache(maxsize=1024)
def _output_sizes(x: Sizes, weight: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes) -> Sizes:
    axes = zip(x[2:], weight[2:], stride, padding, dilation, strict=True)
    require(min(stride) > 0)
    return x[0], weight[0], *((n + 2 * p - (k - 1) * d - 1) // s + 1 for n, k, s, p, d in axes)


@version()
def convolution(
    out: Result,
    x: Array,
    weight: Array,
    bias: Array | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    groups: int,
) -> None:
    require(x.is_floating_point() and x.dim() == weight.dim() == len(stride) + 2)
    bias = None if bias is None else shaped(bias, weight.shape[:1])
    extra = (0,) * len(stride)
    store(out, torch.convolution(x, weight, bias, stride, padding, dilation, False, extra, groups))


def _gradients(
    gradient: Array, x: Array, weight: Array, window: tuple[Any, ...], wanted: tuple[bool, ...]
) -> Any:
    """PyTorch's backward does not check the gradient's sizes for every algorithm."""
    stride, padding, dilation, groups = window
    require(x.is_floating_point())
    require(gradient.shape == _output_sizes(x.shape, weight.shape, stride, padding, dilation))
    extra, biases = (0,) * len(stride), weight.shape[:1]
    return _convolution_backward(
        gradient, x, weight, biases, stride, padding, dilation, False, extra, groups, wanted
    )


@version()
def convolution_input_gradient(
    out: Result, sizes: Sizes, gradient: Array, weight: Array, *window: Any
) -> None:
    # Only the input's sizes matter. One that is not contiguous would be copied.
    fits = out.sizes == sizes and out.memory is not None
    like = view(out) if fits else gradient.new_empty(sizes)
    store(out, _gradients(gradient, like, weight, window, (True, False, False))[0])


@version()
def convolution_weight_gradient(
    grad_weight: Array,
    grad_bias: Array | None,
    x: Array,
    gradient: Array,
    scale: float,
    *window: Any,
) -> None:
    wanted = False, True, grad_bias is not None
    _, of_weight, of_bias = _gradients(gradient, x, grad_weight, window, wanted)
    if grad_bias is not None:
        grad_bias.add_(shaped(of_bias, grad_bias.shape), alpha=scale)
    grad_weight.add_(of_weight, alpha=scale)


@version()
def add_feature_bias(out: Array, bias: Array) -> None:
    out.add_(bias.reshape(out.shape[1], *(1,) * (out.dim() - 2)))


@version()
def add_feature_bias_gradient(grad_bias: Array, gradient: Array, scale: float) -> None:
    totals = gradient.sum((0, *range(2, gradient.dim())))
    grad_bias.add_(shaped(totals, grad_bias.shape), alpha=scale)


def _per_channel(x: Array, *vectors: Array | None) -> list[Any]:
    """The kernels of a GPU would read past one that is too short."""
    require(x.is_floating_point() and x.dim() >= 2)
    sizes = x.shape[1:2]
    return [None if vector is None else shaped(vector, sizes) for vector in vectors]


@thnn
def BatchNormalization_updateOutput(
    x: Array,
    out: Result,
    weight: Array | None,
    bias: Array | None,
    running_mean: Array | None,
    running_var: Array | None,
    save_mean: Result | None,
    save_std: Result | None,
    train: bool,
    momentum: float,
    eps: float,
) -> None:
    weight, bias, mean, variance = _per_channel(x, weight, bias, running_mean, running_var)
    require((mean is None) == (variance is None))
    require(all(saved is None or saved.address != out.address for saved in (save_mean, save_std)))
    require(save_mean and save_std if train else mean is not None)
    require(all(vector is None or vector.is_contiguous() for vector in (running_mean, running_var)))
    # It chooses between cuDNN's kernel and PyTorch's own, which save the same statistics.
    y, batch_mean, inverse_deviation, *_ = torch._batch_norm_impl_index(
        x, weight, bias, mean, variance, train, momentum, eps, True
    )
    store(out, y)
    if train and save_mean and save_std:
        store(save_mean, batch_mean)
        store(save_std, inverse_deviation)


@thnn
def BatchNormalization_backward(
    x: Array,
    gradient: Array,
    out: Result | None,
    grad_weight: Array | None,
    grad_bias: Array | None,
    weight: Array | None,
    running_mean: Array | None,
    running_var: Array | None,
    save_mean: Result | None,
    save_std: Result | None,
    train: bool,
    scale: float,
    eps: float,
) -> None:
    weight, mean, variance, *_ = _per_channel(
        x, weight, running_mean, running_var, grad_weight, grad_bias
    )
    if train:
        require(save_mean and save_std and save_mean.sizes == save_std.sizes == x.shape[1:2])
        assert save_mean and save_std
        saved = [view(save_mean), view(save_std)]
    else:
        require(mean is not None and variance is not None)
        saved = [mean, torch.rsqrt(variance + eps)]
    if weight is None:
        weight = x.new_ones(x.shape[1])
    if x.dtype is torch.float16:  # the statistics of half precision are single
        weight, *saved = (vector.float() for vector in (weight, *saved))
        mean, variance = (None, None) if train else (mean.float(), variance.float())
    wanted = out is not None, grad_weight is not None, grad_bias is not None
    of_x, *of_parameters = _batch_norm_backward(
        shaped(gradient, x.shape), x, weight, mean, variance, *saved, train, eps, wanted
    )
    if out:
        store(out, of_x)
    for total, term in zip((grad_weight, grad_bias), of_parameters, strict=True):
        if total is not None:
            total.add_(shaped(term, total.shape), alpha=scale)


def _neighbour_sums(x: Array, before: int, after: int) -> Array:
    """Over the feature maps around each one."""
    padded = torch.nn.functional.pad(x, (0, 0, 0, 0, before, after))
    return padded.unfold(-3, before + after + 1, 1).sum(-1)


@thnn
def SpatialCrossMapLRN_updateOutput(
    x: Array, out: Result, scale: Result, size: int, alpha: float, beta: float, k: float
) -> None:
    require(x.dim() in (3, 4) and size >= 1 and x.is_floating_point())
    scales = _neighbour_sums(x * x, size // 2, (size - 1) // 2).mul_(alpha / size).add_(k)
    store(out, x * scales**-beta)
    store(scale, scales, (1, *x.shape)[-4:])


@thnn
def SpatialCrossMapLRN_updateGradInput(
    x: Array,
    gradient: Array,
    out: Result,
    scale: Array,
    size: int,
    alpha: float,
    beta: float,
    _k: float,
) -> None:
    require(x.dim() in (3, 4) and size >= 1 and gradient.shape == x.shape)
    scales = shaped(scale, x.shape)
    damped = gradient * scales**-beta
    sums = _neighbour_sums(damped * x / scales, (size - 1) // 2, size // 2)
    store(out, damped.addcmul_(x, sums, value=-2 * alpha * beta / size))
