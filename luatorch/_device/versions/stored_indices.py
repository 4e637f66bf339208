"""The max pooling layers that store where a maximum lies within its window, along each axis."""

import math
from typing import Any

import torch

from luatorch._device.engine import Array, engine
from luatorch._device.operands import Result, beside, positions, require, store
from luatorch._device.table import thnn, version
from luatorch._device.versions.pooling import (
    ADAPTIVE_MAX,
    Window,
    maxima,
    output_sizes,
    spread,
    volumetric_window,
)
from luatorch._native.door import Operand


def _along(like: Array, d: int) -> Array:
    """0, 1, ... along dimension `d`, which counts from the end."""
    return torch.arange(like.shape[d], device=like.device).view(-1, *(1,) * (-d - 1))


def _inside(place: Array, size: int) -> Array:
    engine.check_later(place, 0, size - 1, "found an invalid max index: {} is outside the input")
    return place.clamp_(0, size - 1)


def _frames(kW: int, dW: int) -> Window:
    return Window((kW, 1), (dW, 1), (0, 0), (1, 1), False)


@thnn
def TemporalMaxPooling_updateOutput(
    x: Array, out: Result, indices: Operand, kW: int, dW: int
) -> None:
    require(x.dim() in (2, 3))
    values, places, sizes = maxima(x, _frames(kW, dW), torch7=False)
    store(out, values, sizes)
    store(indices, places // x.shape[-1] - _along(places, -2) * dW, sizes)


@thnn
def TemporalMaxPooling_updateGradInput(
    x: Array, gradient: Array, out: Result, indices: Operand, kW: int, dW: int
) -> None:
    require(gradient.shape == indices.sizes == output_sizes(x.shape, _frames(kW, dW), False))
    frames = positions(indices, x, 0, kW, "found an invalid max index: offset {}")
    frames += _along(frames, -2) * dW
    store(out, x.new_zeros(x.shape).scatter_add_(-2, frames, gradient))


def _origins(like: Array, window: Window, d: int) -> Array:
    return _along(like, d) * window.stride[d] - window.padding[d]


@version("THNN.VolumetricMaxPooling_updateOutput", "THNN.VolumetricDilatedMaxPooling_updateOutput")
def volumetric_maxima(x: Array, out: Result, indices: Operand, *settings: Any) -> None:
    """An index has a byte for each axis, the outermost lowest."""
    window = volumetric_window(*settings)
    require(max(window.kernel) <= 255)
    values, places, sizes = maxima(x, window, torch7=True)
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
    window = volumetric_window(*settings)
    require(gradient.shape == indices.sizes == output_sizes(x.shape, window, True))
    require(max(window.kernel) <= 255)
    packed = beside(indices, x).long()
    places = torch.zeros_like(packed)
    for d in (-3, -2, -1):
        at = (packed >> 8 * (d + 3) & 255) * window.dilation[d] + _origins(packed, window, d)
        places = places * x.shape[d] + _inside(at, x.shape[d])
    spread(out, x.shape, gradient, places.reshape(-1, math.prod(gradient.shape[-3:])))


def _adaptive_origins(like: Array, x: Array, d: int) -> Array:
    return _along(like, d) * x.shape[d] // like.shape[d]


@thnn
def SpatialAdaptiveMaxPooling_updateOutput(
    x: Array, out: Result, indices: Operand, width: int, height: int
) -> None:
    """The indices are all rows, from 1, and then all columns."""
    require(x.dim() in (3, 4) and min(width, height) > 0)
    values, places = ADAPTIVE_MAX[2](x, (height, width))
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
    spread(out, x.shape, gradient, places.reshape(-1, math.prod(gradient.shape[-2:])))
