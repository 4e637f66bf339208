"""Pooling."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from luatorch._device.engine import Array
from luatorch._device.operands import Result, Sizes, beside, positions, require, store
from luatorch._device.table import thnn, version
from luatorch._native.door import Operand

aten = torch.ops.aten
functional = torch.nn.functional

# By the number of axes.
_MAX = {2: aten.max_pool2d_with_indices.default, 3: aten.max_pool3d_with_indices.default}
_AVERAGE = {2: aten.avg_pool2d.default, 3: aten.avg_pool3d.default}
_AVERAGE_BACKWARD = {2: aten.avg_pool2d_backward.default, 3: aten.avg_pool3d_backward.default}
_ADAPTIVE_MAX = {2: aten.adaptive_max_pool2d.default, 3: aten.adaptive_max_pool3d.default}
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
def _counts(sizes: Sizes, window: Window, torch7: bool) -> Sizes:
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


def _maxima(x: Array, window: Window, torch7: bool) -> tuple[Array, Array, Sizes]:
    sizes, wide = _counts(x.shape, window, torch7), window.widened()
    values, places = _MAX[len(wide.kernel)](stacked(x, len(window.kernel)), *wide)
    return values, places, sizes


def _places(indices: Operand, like: Array, area: int, base: int, rank: int) -> Array:
    """A row for each plane."""
    complaint = f"found an invalid max index {{}}: the plane's run from {base} to {base + area - 1}"
    places = positions(indices, like, base, area, complaint)
    return places.reshape(-1, math.prod(indices.sizes[-rank:]))


def _spread(out: Result, sizes: Sizes, values: Array, places: Array, add: bool = True) -> None:
    """Zeroes planes of these sizes, and puts each value at its place."""
    planes = values.new_zeros(len(places), math.prod(sizes) // len(places))
    scatter = planes.scatter_add_ if add else planes.scatter_
    store(out, scatter(1, places, values.reshape(places.shape)), sizes)


def _max_gradient(
    out: Result, sizes: Sizes, gradient: Array, indices: Operand, rank: int, base: int
) -> None:
    require(gradient.shape == indices.sizes and sizes[:-rank] == indices.sizes[:-rank])
    _spread(out, sizes, gradient, _places(indices, gradient, math.prod(sizes[-rank:]), base, rank))


@version()
def max_pool_nd(out: Result, indices: Operand, x: Array, *window: Any) -> None:
    values, places, sizes = _maxima(x, Window(*window), torch7=False)
    store(out, values, sizes)
    store(indices, places, sizes)


@version()
def adaptive_max_pool_nd(out: Result, indices: Operand, x: Array, counts: Sizes) -> None:
    rank, wide = len(counts), (1, *counts)[-max(2, len(counts)) :]
    require(min(counts) > 0)
    values, places = _ADAPTIVE_MAX[len(wide)](stacked(x, rank), wide)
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


def _spatial(kW: int, kH: int, dW: int, dH: int, padW: int, padH: int, *rest: Any) -> Window:
    dilation = (rest[1], rest[0]) if len(rest) > 1 else (1, 1)
    return Window((kH, kW), (dH, dW), (padH, padW), dilation, rest[-1])


def _volumetric(*settings: Any) -> Window:
    """THNN lists time, width, height."""
    numbers = (*settings[:-1], 1, 1, 1)
    kernel, stride, padding, dilation = (
        (numbers[at], numbers[at + 2], numbers[at + 1]) for at in range(0, 12, 3)
    )
    return Window(kernel, stride, padding, dilation, settings[-1])


@version("THNN.SpatialMaxPooling_updateOutput", "THNN.SpatialDilatedMaxPooling_updateOutput")
def spatial_maxima(x: Array, out: Result, indices: Operand, *settings: Any) -> None:
    values, places, sizes = _maxima(x, _spatial(*settings), torch7=True)
    store(out, values, sizes)
    store(indices, places.add_(1), sizes)


@version("THNN.SpatialMaxPooling_updateGradInput", "THNN.SpatialDilatedMaxPooling_updateGradInput")
def spatial_maxima_gradient(
    x: Array, gradient: Array, out: Result, indices: Operand, *settings: Any
) -> None:
    window = _spatial(*settings)
    require(gradient.shape == indices.sizes == _counts(x.shape, window, True))
    # This kernel compares each index with the places in its window, so no index can do harm.
    places = beside(indices, x).long() - 1
    if x.is_cpu:  # there it follows them
        places.clamp_(0, math.prod(x.shape[-2:]) - 1)
    store(out, aten.max_pool2d_with_indices_backward.default(gradient, x, *window, places))


@thnn
def SpatialMaxUnpooling_updateOutput(
    x: Array, out: Result, indices: Operand, width: int, height: int
) -> None:
    require(x.shape == indices.sizes and x.dim() in (3, 4) and min(width, height) > 0)
    places = _places(indices, x, width * height, 1, 2)
    _spread(out, (*x.shape[:-2], height, width), x, places, add=False)


@thnn
def SpatialMaxUnpooling_updateGradInput(
    x: Array, gradient: Array, out: Result, indices: Operand, width: int, height: int
) -> None:
    require(x.shape == indices.sizes and gradient.shape[-2:] == (height, width))
    _picked(out, gradient, indices, 2, 1)


# Torch7's other layers store where a maximum lies within its window, along each axis.
def _along(like: Array, d: int) -> Array:
    """0, 1, ... along dimension `d`, which counts from the end."""
    return torch.arange(like.shape[d], device=like.device).view(-1, *(1,) * (-d - 1))


def _inside(place: Array, size: int) -> Array:
    return place.clamp_(0, size - 1)


def _frames(kW: int, dW: int) -> Window:
    return Window((kW, 1), (dW, 1), (0, 0), (1, 1), False)


@thnn
def TemporalMaxPooling_updateOutput(
    x: Array, out: Result, indices: Operand, kW: int, dW: int
) -> None:
    require(x.dim() in (2, 3))
    values, places, sizes = _maxima(x, _frames(kW, dW), torch7=False)
    store(out, values, sizes)
    store(indices, places // x.shape[-1] - _along(places, -2) * dW, sizes)


@thnn
def TemporalMaxPooling_updateGradInput(
    x: Array, gradient: Array, out: Result, indices: Operand, kW: int, dW: int
) -> None:
    require(gradient.shape == indices.sizes == _counts(x.shape, _frames(kW, dW), False))
    frames = positions(indices, x, 0, kW, "found an invalid max index: offset {}")
    frames += _along(frames, -2) * dW
    store(out, x.new_zeros(x.shape).scatter_add_(-2, frames, gradient))


def _origins(like: Array, window: Window, d: int) -> Array:
    return _along(like, d) * window.stride[d] - window.padding[d]


@version("THNN.VolumetricMaxPooling_updateOutput", "THNN.VolumetricDilatedMaxPooling_updateOutput")
def volumetric_maxima(x: Array, out: Result, indices: Operand, *settings: Any) -> None:
    """An index has a byte for each axis, the outermost lowest."""
    window = _volumetric(*settings)
    require(max(window.kernel) <= 255)
    values, places, sizes = _maxima(x, window, torch7=True)
    packed = torch.zeros_like(places)
    for d in (-1, -2, -3):
        taps = (places % x.shape[d] - _origins(places, window, d)) // window.dilation[d]
        packed |= taps << 8 * (d + 3)
        places = places // x.shape[d]
    store(out, values, sizes)
    store(indices, packed, sizes)


@version(
    "THNN.VolumetricMaxPooling_updateGradInput", "THNN.VolumetricDilatedMaxPooling_updateGradInput"
)
def volumetric_maxima_gradient(
    x: Array, gradient: Array, out: Result, indices: Operand, *settings: Any
) -> None:
    window = _volumetric(*settings)
    require(gradient.shape == indices.sizes == _counts(x.shape, window, True))
    require(max(window.kernel) <= 255)
    packed = beside(indices, x).long()
    places = torch.zeros_like(packed)
    for d in (-3, -2, -1):
        at = (packed >> 8 * (d + 3) & 255) * window.dilation[d] + _origins(packed, window, d)
        places = places * x.shape[d] + _inside(at, x.shape[d])
    _spread(out, x.shape, gradient, places.reshape(-1, math.prod(gradient.shape[-3:])))


def _adaptive_origins(like: Array, x: Array, d: int) -> Array:
    return _along(like, d) * x.shape[d] // like.shape[d]


@thnn
def SpatialAdaptiveMaxPooling_updateOutput(
    x: Array, out: Result, indices: Operand, width: int, height: int
) -> None:
    """The indices are all rows, from 1, and then all columns."""
    require(x.dim() in (3, 4) and min(width, height) > 0)
    values, places = _ADAPTIVE_MAX[2](x, (height, width))
    rows = places // x.shape[-1] - _adaptive_origins(places, x, -2)
    columns = places % x.shape[-1] - _adaptive_origins(places, x, -1)
    store(out, values)
    store(indices, torch.stack((rows, columns)).add_(1))


@thnn
def SpatialAdaptiveMaxPooling_updateGradInput(
    x: Array, gradient: Array, out: Result, indices: Operand
) -> None:
    require(indices.sizes == (2, *gradient.shape) and gradient.shape[:-2] == x.shape[:-2])
    taps = beside(indices, x).long() - 1
    rows, columns = (_inside(taps[d] + _adaptive_origins(taps, x, d), x.shape[d]) for d in (-2, -1))
    places = rows * x.shape[-1] + columns
    _spread(out, x.shape, gradient, places.reshape(-1, math.prod(gradient.shape[-2:])))


def _average(out: Result, x: Array, window: Window, count_padding: bool, torch7: bool) -> None:
    sizes, wide = _counts(x.shape, window, torch7), window.widened()
    planes = stacked(x, len(window.kernel))
    store(out, _AVERAGE[len(wide.kernel)](planes, *wide[:3], wide.ceil_mode, count_padding), sizes)


def _average_gradient(
    out: Result, x: Array, gradient: Array, window: Window, count_padding: bool, torch7: bool
) -> None:
    require(gradient.shape == _counts(x.shape, window, torch7))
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


_average_layer("Spatial", _spatial)
_average_layer("Volumetric", _volumetric)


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
