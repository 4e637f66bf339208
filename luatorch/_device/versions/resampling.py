"""Padding and upsampling."""

from typing import Any

import torch

from luatorch._device.engine import Array
from luatorch._device.operands import Result, Sizes, require, scalar, store, view
from luatorch._device.table import version
from luatorch._device.versions.pooling import ending_in
from luatorch._native.door import Operand
from luatorch._native.handles import HOST

aten = torch.ops.aten
_BORDERS = {b"reflect": "reflection", b"replicate": "replication"}
_LINEAR = {1: "linear", 2: "bilinear", 3: "trilinear"}


def _stacked(x: Array, rank: int) -> Array:
    require(1 <= rank <= min(3, x.dim()))
    return x if x.dim() == rank + 2 else x.reshape(1, -1, *x.shape[-rank:])


def _amounts(before: Sizes, after: Sizes) -> list[int]:
    """In PyTorch's order, which is THNN's: in pairs, the innermost axis first."""
    return [amount for pair in reversed([*zip(before, after, strict=True)]) for amount in pair]


def _padded_sizes(sizes: Sizes, before: Sizes, after: Sizes) -> Sizes:
    rank = len(before)
    last = tuple(map(sum, zip(sizes[-rank:], before, after, strict=True)))
    require(min(last) > 0)
    return ending_in(sizes, last, rank)


def _wrapped(like: Array, size: int, before: int, after: int) -> Array:
    return torch.arange(-before, size + after, device=like.device) % size


@version()
def pad_nd(out: Result, x: Array, before: Sizes, after: Sizes, mode: bytes, value: float) -> None:
    rank, sizes = len(before), _padded_sizes(x.shape, before, after)
    if mode == b"constant":
        x = torch.constant_pad_nd(x, _amounts(before, after), scalar(value, x.dtype))
    elif mode == b"circular":
        for d in range(-rank, 0):
            x = x.index_select(d, _wrapped(x, x.shape[d], before[d], after[d]))
    else:
        require(mode in _BORDERS)
        x = getattr(aten, f"{_BORDERS[mode]}_pad{rank}d")(
            _stacked(x, rank), _amounts(before, after)
        )
    store(out, x, sizes)


@version()
def pad_nd_gradient(
    out: Result, sizes: Sizes, gradient: Array, before: Sizes, after: Sizes, mode: bytes
) -> None:
    rank, amounts = len(before), _amounts(before, after)
    require(gradient.shape == _padded_sizes(sizes, before, after))
    if mode == b"constant":
        gradient = torch.constant_pad_nd(gradient, [-amount for amount in amounts], 0)
    elif mode == b"circular":
        for d in range(-rank, 0):
            total = gradient.new_zeros(*gradient.shape[:d], sizes[d], *gradient.shape[d:][1:])
            gradient = total.index_add_(d, _wrapped(total, sizes[d], before[d], after[d]), gradient)
    else:
        require(mode in _BORDERS)
        backward = getattr(aten, f"{_BORDERS[mode]}_pad{rank}d_backward")
        x = _stacked(gradient.new_empty(sizes), rank)
        gradient = backward(_stacked(gradient, rank), x, amounts)
    store(out, gradient, sizes)


def _padding_layer(name: str, mode: bytes) -> None:
    def sides(x: Array, amounts: Sizes) -> tuple[Sizes, Sizes]:
        require(x.dim() - len(amounts) // 2 in (1, 2))
        return amounts[-2::-2], amounts[::-2]

    @version(f"THNN.{name}Padding_updateOutput")
    def forward(x: Array, out: Result, *amounts: int) -> None:
        pad_nd(out, x, *sides(x, amounts), mode, 0)

    @version(f"THNN.{name}Padding_updateGradInput")
    def backward(x: Array, gradient: Array, out: Result, *amounts: int) -> None:
        pad_nd_gradient(out, x.shape, gradient, *sides(x, amounts), mode)


_padding_layer("SpatialZero", b"constant")
_padding_layer("SpatialReflection", b"reflect")
_padding_layer("SpatialReplication", b"replicate")
_padding_layer("VolumetricReplication", b"replicate")


def _factors(scales: Operand | None) -> list[float]:
    if scales is None:
        return []
    require(scales.device <= HOST)
    return view(scales).tolist()


def _resized(out: Result, x: Array, kind: str, sizes: Sizes, *settings: Any) -> None:
    rank = len(sizes)
    value = getattr(aten, f"upsample_{kind}{rank}d").default(_stacked(x, rank), sizes, *settings)
    store(out, value, ending_in(x.shape, sizes, rank))


def _resized_gradient(
    out: Result, input_sizes: Sizes, gradient: Array, kind: str, sizes: Sizes, *settings: Any
) -> None:
    rank = len(sizes)
    require(gradient.shape == ending_in(input_sizes, sizes, rank))
    planes = _stacked(gradient, rank)
    backward = getattr(aten, f"upsample_{kind}{rank}d_backward").default
    value = backward(planes, sizes, ending_in(planes.shape, input_sizes, rank), *settings)
    store(out, value, input_sizes)


@version()
def upsample_nearest_nd(out: Result, x: Array, sizes: Sizes, scales: Operand | None) -> None:
    _resized(out, x, "nearest", sizes, *_factors(scales))


@version()
def upsample_nearest_nd_gradient(
    out: Result, input_sizes: Sizes, gradient: Array, sizes: Sizes, scales: Operand | None
) -> None:
    _resized_gradient(out, input_sizes, gradient, "nearest", sizes, *_factors(scales))


@version()
def upsample_linear_nd(
    out: Result, x: Array, sizes: Sizes, scales: Operand | None, align_corners: bool
) -> None:
    require(len(sizes) in _LINEAR)
    _resized(out, x, _LINEAR[len(sizes)], sizes, align_corners, *_factors(scales))


@version()
def upsample_linear_nd_gradient(
    out: Result,
    input_sizes: Sizes,
    gradient: Array,
    sizes: Sizes,
    scales: Operand | None,
    align_corners: bool,
) -> None:
    require(len(sizes) in _LINEAR)
    settings = align_corners, *_factors(scales)
    _resized_gradient(out, input_sizes, gradient, _LINEAR[len(sizes)], sizes, *settings)


def _upsampling_layers(kind: str, linear: str, rank: int) -> None:
    def scaled(x: Array, scale: int) -> Sizes:
        require(x.dim() - rank in (1, 2))
        return tuple(size * scale for size in x.shape[-rank:])

    @version(f"THNN.{kind}UpSamplingNearest_updateOutput")
    def nearest(x: Array, out: Result, scale: int) -> None:
        _resized(out, x, "nearest", scaled(x, scale))

    @version(f"THNN.{kind}UpSamplingNearest_updateGradInput")
    def nearest_gradient(x: Array, gradient: Array, out: Result, scale: int) -> None:
        _resized_gradient(out, x.shape, gradient, "nearest", scaled(x, scale))

    @version(f"THNN.{kind}UpSampling{linear}_updateOutput")
    def interpolated(x: Array, out: Result, *sizes: int) -> None:
        require(x.dim() - rank in (1, 2))
        _resized(out, x, _LINEAR[rank], sizes, True)

    @version(f"THNN.{kind}UpSampling{linear}_updateGradInput")
    def interpolated_gradient(gradient: Array, out: Result, *sizes: int) -> None:
        input_sizes = sizes[sizes[0] == 1 and gradient.dim() == rank + 1 : -rank]
        _resized_gradient(out, input_sizes, gradient, _LINEAR[rank], sizes[-rank:], True)


_upsampling_layers("Spatial", "Bilinear", 2)
_upsampling_layers("Volumetric", "Trilinear", 3)
