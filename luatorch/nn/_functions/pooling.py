"""Maxima and averages over sliding or adaptive windows."""

from collections.abc import Callable, Sequence
from typing import Any

from luatorch._native.library import kernels
from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.shapes import Shape
from luatorch.nn._functions.nodes import (
    Map,
    for_each_rank,
    linear_map,
    per_axis,
    record_linear,
    require_planes,
    result_of,
)


def _maxima(
    kernel: Callable[..., None], x: Tensor, rank: int, return_indices: bool, *window: Any
) -> Any:
    shape, indices = x._shape, Tensor._blank(dtypes.int64)
    out = record_linear(
        result_of(kernel, x, indices, x, *window),
        f"MaxPool{rank}DWithIndices",
        lambda x, at: result_of(kernels.max_unpool_nd_gradient, x, x, at, rank),
        lambda g, at: result_of(kernels.max_pool_nd_gradient, g, shape, g, at, rank),
        x,
        indices,
    )
    return (out, indices) if return_indices else out


def _sliding(rank: int, kernel_size: Any, stride: Any, padding: Any) -> tuple[Shape, ...]:
    kernel = per_axis(kernel_size, rank, "kernel_size")
    steps = kernel if stride in (None, (), []) else per_axis(stride, rank, "stride")
    return kernel, steps, per_axis(padding, rank, "padding")


def _max_pool(rank: int) -> Map:
    def pool(
        input: Tensor,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        dilation: Any = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        """The largest element of each window, and on request its place in the plane."""
        require_planes(f"max_pool{rank}d", input, rank)
        window = *_sliding(rank, kernel_size, stride, padding), per_axis(dilation, rank, "dilation")
        return _maxima(kernels.max_pool_nd, input, rank, return_indices, *window, ceil_mode)

    return pool


def _avg_pool(rank: int) -> Map:
    def pool(
        input: Tensor,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> Tensor:
        """The mean of each window."""
        require_planes(f"avg_pool{rank}d", input, rank)
        shape = input._shape
        window = *_sliding(rank, kernel_size, stride, padding), ceil_mode, count_include_pad
        return linear_map(
            f"AvgPool{rank}D",
            lambda x: result_of(kernels.average_pool_nd, x, x, *window),
            lambda g: result_of(kernels.average_pool_nd_gradient, g, shape, g, *window),
            input,
        )

    return pool


def _counts(name: str, x: Tensor, rank: int, output_size: Any) -> Shape:
    """None stands for the input's own size."""
    require_planes(f"{name}{rank}d", x, rank)
    if isinstance(output_size, Sequence) and len(output_size) == rank:
        pairs = zip(output_size, x._shape[-rank:], strict=True)
        output_size = [own if given is None else given for given, own in pairs]
    return per_axis(output_size, rank, "output_size")


def adaptive_average(input: Tensor, counts: Shape) -> Tensor:
    shape, rank = input._shape, len(counts)
    return linear_map(
        f"AdaptiveAvgPool{rank}D",
        lambda x: result_of(kernels.adaptive_average_pool_nd, x, x, counts),
        lambda g: result_of(kernels.adaptive_average_pool_nd_gradient, g, shape, g, rank),
        input,
    )


def _adaptive_avg_pool(rank: int) -> Map:
    def pool(input: Tensor, output_size: Any) -> Tensor:
        """Means over windows that are chosen to give this size."""
        return adaptive_average(input, _counts("adaptive_avg_pool", input, rank, output_size))

    return pool


def _adaptive_max_pool(rank: int) -> Map:
    def pool(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
        """Maxima over windows that are chosen to give this size."""
        counts = _counts("adaptive_max_pool", input, rank, output_size)
        return _maxima(kernels.adaptive_max_pool_nd, input, rank, return_indices, counts)

    return pool


max_pool1d, max_pool2d, max_pool3d = for_each_rank("max_pool", _max_pool)
avg_pool1d, avg_pool2d, avg_pool3d = for_each_rank("avg_pool", _avg_pool)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = for_each_rank(
    "adaptive_avg_pool", _adaptive_avg_pool
)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = for_each_rank(
    "adaptive_max_pool", _adaptive_max_pool
)
