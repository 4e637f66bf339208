"""Pooling."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from luatorch._device.engine import Array
from luatorch._device.operands import Result, Sizes, positions, require, store
from luatorch._device.table import thnn, version
from luatorch._native.door import Operand

aten = torch.ops.aten
functional = torch.nn.functional

# By the number of axes.
_MAX = {2: aten.max_pool2d_with_indices.default, 3: aten.max_pool3d_with_indices.default}
_AVERAGE = {2: aten.avg_pool2d.default, 3: aten.avg_pool3d.default}
_AVERAGE_BACKWARD = {2: aten.avg_pool2d_backward.default, 3: aten.avg_pool3d_backward.default}
ADAPTIVE_MAX = {2: aten.adaptive_max_pool2d.default, 3: aten.adaptive_max_pool3d.default}
_ADAPTIVE: dict[int, Any] = {2: functional.adaptive_avg_pool2d, 3: functional.adaptive_avg_pool3d}
_ADAPTIVE_BACKWARD = {
    2: aten._adaptive_avg_pool2d_backward.default,
    3: aten._adaptive_avg_pool3d_backward.default,
}


class Window(NamedTuple):
    """One entry for each axis, outermost first."""

    kernel: Sizes
    stride: Sizes
    padding: Sizes
    dilation: Sizes
    ceil_mode: bool

    def widened(self) -> "Window":
        """PyTorch's kernels have two axes or three."""
        if len(self.kernel) > 1:
            return self
        ones = (1, *self.kernel), (1, *self.stride), (0, *self.padding), (1, *self.dilation)
        return Window(*ones, self.ceil_mode)


def stacked(x: Array, rank: int) -> Array:
    """`x` as a batch of planes with at least two axes. Four dimensions are PyTorch's fast case."""
    require(x.is_floating_point() and 1 <= rank <= min(3, x.dim()))
    if x.dim() == rank + 2 and rank > 1:
        return x
    return x.reshape(1, -1, *(1,) * (rank == 1), *x.shape[-rank:])


def ending_in(sizes: Sizes, last: Sizes, rank: int) -> Sizes:
    return *sizes[:-rank], *last[-rank:]


@functools.lru_cache(maxsize=1024)
def output_sizes(sizes: Sizes, window: Window, torch7: bool) -> Sizes:
    """The output's sizes. Only Torch7 may keep a last window that starts past the end."""
    rank, counts = len(window.kernel), []
    require(min(window.stride) > 0 and (not torch7 or len(sizes) - rank in (1, 2)))
    for size, kernel, stride, padding, dilation in zip(sizes[-rank:], *window[:4], strict=True):
        slack = size + 2 * padding - (kernel - 1) * dilation - 1
        last = -(-slack // stride) if window.ceil_mode else slack // stride
        beyond = last * stride >= size + padding
        require(last >= 0 and not (beyond and torch7 and not any(window.padding)))
        counts.append(last + 1 - beyond)
    return ending_in(sizes, tuple(counts), rank)


def maxima(x: Array, window: Window, torch7: bool) -> tuple[Array, Array, Sizes]:
    sizes, wide = output_sizes(x.shape, window, torch7), window.widened()
    values, places = _MAX[len(wide.kernel)](stacked(x, len(window.kernel)), *wide)
    return values, places, sizes


def _places(indices: Operand, like: Array, area: int, base: int, rank: int) -> Array:
    """A row for each plane."""
    complaint = f"found an invalid max index {{}}: the plane's run from {base} to {base + area - 1}"
    places = positions(indices, like, base, area, complaint)
    return places.reshape(-1, math.prod(indices.sizes[-rank:]))


def spread(out: Result, sizes: Sizes, values: Array, places: Array, add: bool = True) -> None:
    """Zeroes planes of these sizes, and puts each value at its place."""
    planes = values.new_zeros(len(places), math.prod(sizes) // len(places))
    scatter = planes.scatter_add_ if add else planes.scatter_
    store(out, scatter(1, places, values.reshape(places.shape)), sizes)


def _max_gradient(
    out: Result, sizes: Sizes, gradient: Array, indices: Operand, rank: int, base: int
) -> None:
    require(gradient.shape == indices.sizes and sizes[:-rank] == indices.sizes[:-rank])
    spread(out, sizes, gradient, _places(indices, gradient, math.prod(sizes[-rank:]), base, rank))


@version()
def max_pool_nd(out: Result, indices: Operand, x: Array, *window: Any) -> None:
    values, places, sizes = maxima(x, Window(*window), torch7=False)
    store(out, values, sizes)
    store(indices, places, sizes)


@version()
def adaptive_max_pool_nd(out: Result, indices: Operand, x: Array, counts: Sizes) -> None:
    rank, wide = len(counts), (1, *counts)[-max(2, len(counts)) :]
    require(min(counts) > 0)
    values, places = ADAPTIVE_MAX[len(wide)](stacked(x, rank), wide)
    store(out, values, ending_in(x.shape, counts, rank))
    store(indices, places, ending_in(x.shape, counts, rank))


@version()
def max_pool_nd_gradient(
    out: Result, sizes: Sizes, gradient: Array, indices: Operand, rank: int
) -> None:
    _max_gradient(out, sizes, gradient, indices, rank, 0)


def _picked(out: Result, source: Array, indices: Operand, rank: int, base: int) -> None:
    require(source.shape[:-rank] == indices.sizes[:-rank])
    area = math.prod(source.shape[-rank:])
    places = _places(indices, source, area, base, rank)
    store(out, source.reshape(-1, area).gather(1, places), indices.sizes)


@version()
def max_unpool_nd_gradient(out: Result, gradient: Array, indices: Operand, rank: int) -> None:
    _picked(out, gradient, indices, rank, 0)


def spatial_window(kW: int, kH: int, dW: int, dH: int, padW: int, padH: int, *rest: Any) -> Window:
    dilation = (rest[1], rest[0]) if len(rest) > 1 else (1, 1)
    return Window((kH, kW), (dH, dW), (padH, padW), dilation, rest[-1])


def volumetric_window(*settings: Any) -> Window:
    """THNN lists time, width, height."""
    numbers = (*settings[:-1], 1, 1, 1)
    kernel, stride, padding, dilation = (
        (numbers[at], numbers[at + 2], numbers[at + 1]) for at in range(0, 12, 3)
    )
    return Window(kernel, stride, padding, dilation, settings[-1])


@version("THNN.SpatialMaxPooling_updateOutput", "THNN.SpatialDilatedMaxPooling_updateOutput")
def spatial_maxima(x: Array, out: Result, indices: Operand, *settings: Any) -> None:
    values, places, sizes = maxima(x, spatial_window(*settings), torch7=True)
    store(out, values, sizes)
    store(indices, places.add_(1), sizes)


@version("THNN.SpatialMaxPooling_updateGradInput", "THNN.SpatialDilatedMaxPooling_updateGradInput")
def spatial_maxima_gradient(
    x: Array, gradient: Array, out: Result, indices: Operand, *settings: Any
) -> None:
    window = spatial_window(*settings)
    require(gradient.shape == indices.sizes == output_sizes(x.shape, window, True))
    places = _places(indices, x, math.prod(x.shape[-2:]), 1, 2).view(gradient.shape)
    store(out, aten.max_pool2d_with_indices_backward.default(gradient, x, *window, places))


@thnn
def SpatialMaxUnpooling_updateOutput(
    x: Array, out: Result, indices: Operand, width: int, height: int
) -> None:
    require(x.shape == indices.sizes and x.dim() in (3, 4) and min(width, height) > 0)
    places = _places(indices, x, width * height, 1, 2)
    spread(out, (*x.shape[:-2], height, width), x, places, add=False)


@thnn
def SpatialMaxUnpooling_updateGradInput(
    x: Array, gradient: Array, out: Result, indices: Operand, width: int, height: int
) -> None:
    require(x.shape == indices.sizes and gradient.shape[-2:] == (height, width))
    _picked(out, gradient, indices, 2, 1)


def _average(out: Result, x: Array, window: Window, count_padding: bool, torch7: bool) -> None:
    sizes, wide = output_sizes(x.shape, window, torch7), window.widened()
    planes = stacked(x, len(window.kernel))
    store(out, _AVERAGE[len(wide.kernel)](planes, *wide[:3], wide.ceil_mode, count_padding), sizes)


def _average_gradient(
    out: Result, x: Array, gradient: Array, window: Window, count_padding: bool, torch7: bool
) -> None:
    require(gradient.shape == output_sizes(x.shape, window, torch7))
    rank, wide = len(window.kernel), window.widened()
    value = _AVERAGE_BACKWARD[len(wide.kernel)](
        stacked(gradient, rank), stacked(x, rank), *wide[:3], wide.ceil_mode, count_padding, None
    )
    store(out, value, x.shape)


def _undilated(kernel: Sizes, stride: Sizes, padding: Sizes, ceil_mode: bool) -> Window:
    return Window(kernel, stride, padding, (1,) * len(kernel), ceil_mode)


@version()
def average_pool_nd(out: Result, x: Array, *settings: Any) -> None:
    _average(out, x, _undilated(*settings[:-1]), settings[-1], torch7=False)


@version()
def average_pool_nd_gradient(out: Result, sizes: Sizes, gradient: Array, *settings: Any) -> None:
    x = gradient.new_empty(sizes)
    _average_gradient(out, x, gradient, _undilated(*settings[:-1]), settings[-1], torch7=False)


def _average_layer(name: str, window_of: Callable[..., Window]) -> None:
    @version(f"THNN.{name}AveragePooling_updateOutput")
    def forward(x: Array, out: Result, *settings: Any) -> None:
        _average(out, x, window_of(*settings[:-1]), settings[-1], torch7=True)

    @version(f"THNN.{name}AveragePooling_updateGradInput")
    def backward(x: Array, gradient: Array, out: Result, *settings: Any) -> None:
        _average_gradient(out, x, gradient, window_of(*settings[:-1]), settings[-1], torch7=True)


_average_layer("Spatial", spatial_window)
_average_layer("Volumetric", volumetric_window)


@version()
def adaptive_average_pool_nd(out: Result, x: Array, counts: Sizes) -> None:
    rank, wide = len(counts), (1, *counts)[-max(2, len(counts)) :]
    require(min(counts) > 0)
    store(out, _ADAPTIVE[len(wide)](stacked(x, rank), wide), ending_in(x.shape, counts, rank))


@version()
def adaptive_average_pool_nd_gradient(
    out: Result, sizes: Sizes, gradient: Array, rank: int
) -> None:
    require(gradient.shape[:-rank] == sizes[:-rank])
    x = stacked(gradient.new_empty(sizes), rank)
    store(out, _ADAPTIVE_BACKWARD[max(2, rank)](stacked(gradient, rank), x), sizes)


@thnn
def SpatialAdaptiveAveragePooling_updateOutput(
    x: Array, out: Result, width: int, height: int
) -> None:
    require(x.dim() in (3, 4))
    adaptive_average_pool_nd(out, x, (height, width))


@thnn
def SpatialAdaptiveAveragePooling_updateGradInput(x: Array, gradient: Array, out: Result) -> None:
    adaptive_average_pool_nd_gradient(out, x.shape, gradient, 2)
